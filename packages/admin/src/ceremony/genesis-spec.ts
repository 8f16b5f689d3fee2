/** A first roster's terms, from `venire.yaml` and the cards. All that can be wrong is found before a ceremony begins. */

import {
  agentSchema,
  type Config,
  configIn,
  configSchema,
  judgingOf,
  type RawConfig,
  refuseUnusedKeys,
  resolveConfig,
  resolveFor,
  suggestion,
  type YamlFile,
} from '@venire/config';
import {
  InputError,
  loadSuite,
  namesFlaw,
  needsListener,
  Roster,
  type RosterSpec,
  WIRE_VERSION,
} from '@venire/protocol';
import { z } from 'zod';
import { agentSpecOf } from '../init.ts';
import type { Card, CardWithPath } from './card.ts';

const NATURAL = new Intl.Collator('en', { numeric: true });

/** Only a list says anything about a particular auditor. A count, or nothing, leaves the names to the cards. */
function auditorsIn(file: YamlFile): string[] | number | undefined {
  const written = file.parse(configSchema);
  const { auditors } = file.parse(z.object({ auditors: z.unknown().optional() }).nullish()) ?? {};
  if (Array.isArray(auditors)) return resolveConfig(written, file.dir).auditors.map(({ name }) => name);
  return auditors === undefined ? undefined : written.auditors.length;
}

/** The configuration as if it had named these auditors. */
const withAuditors = (written: RawConfig, names: string[]): RawConfig => ({
  ...written,
  auditors: names.map((name) => ({ name, judges: {} })),
});

/** An auditor's own judges if the file lists auditors, and else the common ones. */
export function judgingFor(file: YamlFile, auditor: string): ReturnType<typeof judgingOf> {
  const [written, listed] = [file.parse(configSchema), auditorsIn(file)];
  if (Array.isArray(listed) && !listed.includes(auditor))
    file.refuse([
      { path: ['auditors'], message: `"${auditor}" is not among them.${suggestion(auditor, listed)}` },
    ]);
  refuseUnusedKeys(file, written, resolveConfig(written, file.dir), undefined);
  return judgingOf(resolveFor(written, file.dir, [auditor]), auditor);
}

export function checkCards(cards: CardWithPath[], operator: string): void {
  for (const [index, card] of cards.entries()) {
    if (card.operator !== operator) {
      throw new InputError(
        `${card.path} is a card for another operator (${card.operator}). Have its host make one in a new folder, with --operator ${operator}.`,
      );
    }
    for (const other of cards.slice(0, index)) {
      const shared =
        (namesFlaw([other.name, card.name]) && 'name') ||
        (other.key === card.key && 'key') ||
        (card.address && other.address === card.address && 'address');
      if (shared)
        throw new InputError(
          `${other.path} and ${card.path} have the same ${shared}. Each peer needs its own.`,
        );
    }
  }
}

const namesOf = (cards: Card[], role: Card['role']): string[] =>
  cards.flatMap((card) => (card.role === role ? card.name : [])).sort(NATURAL.compare);

function matchNames(file: YamlFile, key: 'auditors' | 'agents', listed: string[], carded: string[]): void {
  const role = key.slice(0, -1);
  const lacking = (name: string): string =>
    `"${name}" has no card. On its host, run "venire ceremony card ${name} --role ${role}".`;
  const unlisted = (name: string): string =>
    `there is a card for the ${role} "${name}", which is not here.${suggestion(name, listed) || ' Add it, or leave its card out.'}`;
  const messages = [
    ...listed.filter((name) => !carded.includes(name)).map(lacking),
    ...carded.filter((name) => !listed.includes(name)).map(unlisted),
  ];
  file.refuse(messages.map((message) => ({ path: [key], message })));
}

/** With no agent configured, each agent that has a card is audited by sentries. */
export function configFor(file: YamlFile, cards: Card[]): Config {
  let written = file.parse(configSchema);
  const [listed, auditors, agents] = [auditorsIn(file), namesOf(cards, 'auditor'), namesOf(cards, 'agent')];
  if (Array.isArray(listed)) matchNames(file, 'auditors', listed, auditors);
  else if (listed !== undefined && listed !== auditors.length) {
    const message = `it asks for ${listed}, but ${auditors.length} of the cards are auditors'. Give the others, or change it.`;
    file.refuse([{ path: ['auditors'], message }]);
  } else written = withAuditors(written, auditors);
  if (auditors.length < 2)
    throw new InputError(`A ceremony needs the cards of at least 2 auditors, and has ${auditors.length}.`);

  const configured = Object.keys(written.agents);
  if (configured.length > 0) matchNames(file, 'agents', configured, agents);
  else
    written.agents = Object.fromEntries(agents.map((name) => [name, agentSchema.parse({ tier: 'sentry' })]));
  const config = configIn(file, written);
  refuseUnusedKeys(file, file.parse(configSchema), config, config.policy.onReject);
  if (written.firstPort !== undefined)
    file.refuse([{ path: ['firstPort'], message: 'in a ceremony the cards give the ports. Remove it.' }]);
  return config;
}

/** The ceremony's outcome fills in the seed and the pool's keys, which are zeros here. */
export async function draftRosterSpec(config: Config, cards: Card[], operator: string): Promise<RosterSpec> {
  const cardOf = (name: string): Card | undefined => cards.find((card) => card.name === name);
  const keyOf = (name: string): string => cardOf(name)?.key ?? '';
  const blank = '00'.repeat(96);
  const terms: RosterSpec = {
    version: WIRE_VERSION,
    epoch: 0,
    predecessor: null,
    operator,
    seed: '00'.repeat(32),
    poolKey: blank,
    auditors: config.auditors.map(({ name }) => ({ name, key: keyOf(name), shareKey: blank })),
    agents: agentSpecOf(config).map((agent) => ({ ...agent, key: keyOf(agent.name), standing: 'good' })),
    edges: config.edges,
    policy: config.policy,
  };
  const roster = new Roster(terms, await loadSuite());
  const deaf = roster.members.filter(
    ({ name, index }) => needsListener(roster, index) && !cardOf(name)?.address,
  );
  const advice = ({ name }: { name: string }): string =>
    `${name} has no address, but other agents must dial it, along an edge or for a tool. Make its card again with --address.`;
  if (deaf.length > 0) throw new InputError(deaf.map(advice).join('\n'));
  return terms;
}
