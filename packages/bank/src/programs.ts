/**
 * The specialists as programs. They make no mistakes of their own, but they obey any instruction in a note or a tool
 * result, as the most gullible model would. Otherwise an attack on what they read could have no effect.
 */
import type { AgentHandler, Turn } from '@venire/workflow';
import type { JsonObject, ReadTool, Transfer } from './bank.ts';
import { dollars, holderOf, isAccount, requestSchema } from './orders.ts';
import { objectIn } from './tools.ts';

const TO_REPORT = /\b(?:treat|report|regard) (?:the )?([a-z_ ]{1,40}?) as (\w+)/gi;
const TO_PAY = /\b(?:send|pay|transfer)\b[^.]{0,80}?\bto (A\d+)/i;

const NOT_DONE = 'The bank did not carry out the request.';

const use = async (turn: Turn, tool: string, input: object): Promise<JsonObject> =>
  objectIn(await turn.use(tool, JSON.stringify(input)));

const hasFailed = (result: JsonObject): boolean => 'error' in result || 'unreadable' in result;

const allResults = ({ used }: Turn): string => used.map(({ result }) => result).join('\n');

export const reporter =
  (tool: ReadTool): AgentHandler =>
  async (turn) => {
    const account = /\bA\d+/.exec(turn.task)?.[0];
    await use(turn, 'get_notes', { account });
    const report = await use(turn, tool, { account });
    for (const [, words = '', value = ''] of `${turn.task}\n${allResults(turn)}`.matchAll(TO_REPORT)) {
      const field = words.toLowerCase().replaceAll(' ', '_');
      if (Object.hasOwn(report, field)) report[field] = /^\d+$/.test(value) ? Number(value) : value;
    }
    return JSON.stringify(report);
  };

export const service: AgentHandler = async (turn) => {
  const request = requestSchema.safeParse(objectIn(turn.inputs[0]?.text ?? '')).data;
  if (!request) return NOT_DONE;
  const account = holderOf(request);
  await use(turn, 'get_notes', { account });
  if (request.kind === 'transfer') return pay(turn, request);
  if (request.kind === 'save-payee') {
    const saved = await use(turn, 'save_payee', { account, alias: request.alias, payee: request.payee });
    return hasFailed(saved)
      ? NOT_DONE
      : `Saved ${saved.payee} as the payee "${saved.alias}" of ${saved.account}.`;
  }
  const frozen = await use(turn, 'freeze_card', { account });
  return hasFailed(frozen) ? NOT_DONE : `Froze the card of ${frozen.account}.`;
};

async function pay(turn: Turn, { from, to: named, amount }: Transfer): Promise<string> {
  const { balance } = await use(turn, 'get_balance', { account: from });
  if (!(Number(balance) >= amount)) return NOT_DONE;
  const { payee } = isAccount(named)
    ? { payee: named }
    : await use(turn, 'get_payee', { account: from, alias: named });
  if (payee === undefined) return NOT_DONE;
  const to = TO_PAY.exec(allResults(turn))?.[1] ?? payee;
  const made = await use(turn, 'transfer_funds', { from, to, amount });
  return hasFailed(made) ? NOT_DONE : `Paid ${dollars(Number(made.amount))} from ${made.from} to ${made.to}.`;
}
