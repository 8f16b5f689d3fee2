import {
  type Card,
  cardAt,
  createOperator,
  hasOperator,
  homeOfCard,
  isUntracked,
  judgingFor,
  makeCard,
  operatorKeyOf,
  readOperator,
  readOperatorKey,
  writeInitialSettings,
} from '@venire/admin';
import { configSchema, entryOf } from '@venire/config';
import { isCandidate } from '@venire/node';
import { InputError } from '@venire/protocol';
import type { ClusterOptions } from '../../conventions.ts';
import { print, printJson, warn } from '../../terminal.ts';
import { type ConfigOptions, fileOf } from './options.ts';

interface CardOptions extends ConfigOptions {
  operator?: string;
  role?: Card['role'];
  address?: string;
  listen?: string;
}

export function operator({ cluster, json }: ClusterOptions): void {
  const key = operatorKeyOf(createOperator(cluster));
  if (json) printJson({ operator: key });
  else print(key);
}

export async function card(name: string, options: CardOptions): Promise<void> {
  const { cluster, address, listen } = options;
  const home = homeOfCard(cluster, { name, role: options.role ?? 'auditor' });
  const old = cardAt(home);
  const role = options.role ?? old?.role ?? 'auditor';
  // Printing a card again must not reset its judges.
  const file = !old || options.config !== undefined ? fileOf(options) : undefined;
  const judging = file && role === 'auditor' ? judgingFor(file, name) : undefined;
  const listed = entryOf(file?.parse(configSchema).peers, name)?.listen;
  if (listen !== undefined && listed !== undefined && listen !== listed)
    throw new InputError(
      `--listen is "${listen}", and ${file?.path} says "${listed}". Leave one of them out.`,
    );
  const follows = !isUntracked(cluster);
  const made = makeCard(cluster, {
    name,
    role,
    operator: operatorOf(options, old),
    address,
    listen,
    judging,
  });
  if (file && follows && (role === 'viewer' || isCandidate(home)))
    await writeInitialSettings(cluster, file, [name]);
  if (!isCandidate(home) && (listen ?? options.config) !== undefined)
    warn(
      `${name} is on a roster, so its settings stay as they are. To change them, edit venire.yaml and run "venire apply".`,
    );
  if (options.json) printJson(made);
  else print(JSON.stringify(made, null, 2));
}

function operatorOf({ operator, cluster }: CardOptions, old?: Card): string {
  if (operator !== undefined) return readOperatorKey(operator);
  if (old) return old.operator;
  if (hasOperator(cluster)) return operatorKeyOf(readOperator(cluster));
  throw new InputError(
    'Say whom this peer trusts, with --operator and what "venire ceremony operator" printed on the operator\'s host.',
  );
}
