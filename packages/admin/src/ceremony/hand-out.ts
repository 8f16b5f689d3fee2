import { type Dialer, OFFER } from '@venire/node';
import { type MembershipBundle, messageOf, UnavailableError } from '@venire/protocol';
import { beforeRetry, type WaitOptions, withCallTimeout, withDeadline } from '../wait.ts';
import { quote } from './failure.ts';

const AGENT_MS = 3000;

/** Waits for every auditor. An agent is tried once, since it need not be running and can fetch the roster itself. */
export async function handOut(dialer: Dialer, edition: MembershipBundle, wait: WaitOptions): Promise<void> {
  const { roster, directory } = edition;
  const offer = ({ name, key }: { name: string; key: string }, signal: AbortSignal): Promise<unknown> =>
    dialer.call({ key, address: directory.addresses[name] }, OFFER, { edition }, signal);
  const lacking = new Map(roster.auditors.map(({ name }) => [name, 'It has not answered.']));

  await withDeadline(wait, async (signal) => {
    const toAuditors = roster.auditors.map(async (auditor) => {
      while (!signal.aborted) {
        try {
          await withCallTimeout(signal, (limit) => offer(auditor, limit));
          lacking.delete(auditor.name);
          return;
        } catch (error) {
          if (!signal.aborted) lacking.set(auditor.name, messageOf(error));
          if (!(error instanceof UnavailableError)) return;
          await beforeRetry(signal);
        }
      }
    });
    await Promise.allSettled([
      ...toAuditors,
      ...roster.agents.map((one) => offer(one, AbortSignal.timeout(AGENT_MS))),
    ]);
  });

  if (lacking.size === 0) return;
  const lines = [...lacking].map(([name, why]) => `  ${name}: ${quote(why)}`);
  throw new UnavailableError(
    [
      'The roster is signed and stored, but not every auditor has taken it.',
      ...lines,
      'Run the command again to finish.',
    ].join('\n'),
  );
}
