/** One try at one item, and what its failure means for the rest of the run. */
import { BudgetSpent, Meter, ModelFailure } from '@venire/models';
import { InputError, messageOf, UnavailableError } from '@venire/protocol';
import type { ItemOutcome } from '@venire/report';

interface Attempt<Value> {
  /** Absent for an item that the budget cut short, which is neither done nor failed. */
  outcome?: ItemOutcome<Value>;
  /** Why no further item should start. */
  stop?: Error;
  /** Whether the next item may fail in the same way. */
  mayRecur?: boolean;
}

/** The value as the log will give it back, so that a resumed run scores exactly as an unbroken one. */
export const asLogged = <T>(value: T): T => JSON.parse(JSON.stringify({ value })).value;

export async function attempt<Value>(key: string, perform: () => Promise<Value>): Promise<Attempt<Value>> {
  const meter = new Meter();
  const thrown: unknown[] = [];
  let value: Value | undefined;
  try {
    value = asLogged(await meter.run(perform));
  } catch (error) {
    thrown.push(error);
  }
  const { usage, failures } = meter;
  // A judge abstains when its server fails, and the output that it then blocks must not count as caught.
  const errors = [...[...failures.values()].filter((error) => !isKind(error, 'too-long')), ...thrown];
  if (errors.length === 0) return { outcome: { key, status: 'done', value: value as Value, usage } };

  const spent = errors.find((error) => error instanceof BudgetSpent);
  if (spent) return { stop: spent };
  const outage = errors.find((error) => isKind(error, 'unreachable') || isKind(error, 'unauthorized'));
  return {
    outcome: { key, status: 'failed', error: messageOf(errors[0]), usage },
    stop: outage
      ? new UnavailableError(`The model server failed: ${messageOf(outage)}.`)
      : errors.find((error) => error instanceof InputError),
    mayRecur: !failures.has('too-long'),
  };
}

const isKind = (error: unknown, kind: ModelFailure['kind']): boolean =>
  error instanceof ModelFailure && error.kind === kind;
