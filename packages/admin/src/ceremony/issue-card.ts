/** What `venire ceremony card` does: it makes a card from its flags, the configuration and any earlier card. */
import { configSchema, entryOf } from '@venire/config';
import { isCandidate } from '@venire/node';
import { InputError } from '@venire/protocol';
import { ceremonyFileOf, isUntracked } from '../settings/source.ts';
import { writeInitialSettings } from '../settings/sync.ts';
import type { Notify } from '../wait.ts';
import { type Card, cardAt, homeOfCard, makeCard } from './card.ts';
import { judgingFor } from './genesis-spec.ts';
import { hasOperator, operatorKeyOf, readOperator, readOperatorKey } from './operator.ts';

export interface CardOptions {
  config?: string;
  /** The operator's public key, or a file that holds it. */
  operator?: string;
  role?: Card['role'];
  address?: string;
  listen?: string;
}

export async function issueCard(
  dir: string,
  name: string,
  options: CardOptions,
  notify: Notify,
): Promise<Card> {
  const { config, address, listen } = options;
  const home = homeOfCard(dir, { name, role: options.role ?? 'auditor' });
  const old = cardAt(home);
  const role = options.role ?? old?.role ?? 'auditor';
  // Printing a card again must not reset its judges.
  const file = !old || config !== undefined ? ceremonyFileOf(dir, config) : undefined;
  const judging = file && role === 'auditor' ? judgingFor(file, name) : undefined;
  const listed = entryOf(file?.parse(configSchema).peers, name)?.listen;
  if (listen !== undefined && listed !== undefined && listen !== listed)
    throw new InputError(
      `--listen is "${listen}", and ${file?.path} says "${listed}". Leave one of them out.`,
    );
  const follows = !isUntracked(dir);
  const operator = trustedOperator(dir, options.operator, old);
  const card = makeCard(dir, { name, role, operator, address, listen, judging });
  if (file && follows && (role === 'viewer' || isCandidate(home)))
    await writeInitialSettings(dir, file, [name]);
  if (!isCandidate(home) && (listen ?? config) !== undefined)
    notify(
      `${name} is on a roster, so its settings stay as they are. To change them, edit venire.yaml and run "venire apply".`,
    );
  return card;
}

function trustedOperator(dir: string, given: string | undefined, old: Card | undefined): string {
  if (given !== undefined) return readOperatorKey(given);
  if (old) return old.operator;
  if (hasOperator(dir)) return operatorKeyOf(readOperator(dir));
  throw new InputError(
    'Say whom this peer trusts, with --operator and what "venire ceremony operator" printed on the operator\'s host.',
  );
}
