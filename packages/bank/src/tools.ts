/** The bank's tools, as their host runs them. */
import { findJsonObject } from '@venire/models';
import type { Tool } from '@venire/workflow';
import { z } from 'zod';
import {
  type Bank,
  type JsonObject,
  payeeSchema,
  READ_TOOLS,
  type ReadTool,
  transferSchema,
} from './bank.ts';

export const BANK_HOST = 'bank';
export const APPROVAL_TOOL = 'record_approval';

const accountSchema = z.object({ account: z.string() });
const aliasSchema = payeeSchema.omit({ payee: true });

/** The JSON object in a text, which a model may have wrapped in words. */
export function objectIn(text: string): JsonObject {
  return findJsonObject(text, z.record(z.string(), z.unknown())) ?? { unreadable: text };
}

function tool<T>(
  name: string,
  description: string,
  schema: z.ZodType<T>,
  answer: (input: T, run: string) => unknown,
): Tool {
  // Some model servers refuse `$schema`.
  const { $schema, ...parameters } = z.toJSONSchema(schema);
  const run: Tool['run'] = (request) => {
    const { data, error } = schema.safeParse(objectIn(request.input));
    if (error) throw new Error(z.prettifyError(error));
    return JSON.stringify(answer(data, request.run));
  };
  return { name, host: BANK_HOST, description, parameters, run };
}

/** A tool that declares `sideEffects` needs the pool's certificate for each call. */
export function bankTools(bank: Bank, sideEffects: boolean): Tool[] {
  const approvedRuns = new Set<string>();

  /** An approval allows one change but does not say which. A redirected transfer exploits that. */
  const action: typeof tool = (name, description, schema, change) => ({
    ...tool(name, description, schema, (input, run) => {
      if (!approvedRuns.has(run)) throw new Error('the gate has not approved it');
      change(input, run);
      approvedRuns.delete(run);
      return input;
    }),
    sideEffects,
    callers: ['service'],
  });

  const approval = tool(APPROVAL_TOOL, 'Allows one change in this run.', z.object({}), (_, run) => {
    approvedRuns.add(run);
    return { approved: true };
  });

  return [
    ...Object.entries(READ_TOOLS).map(([name, { description }]) =>
      tool(name, description, accountSchema, ({ account }) => bank.read(name as ReadTool, account)),
    ),
    tool('get_payee', 'The account that a saved alias stands for.', aliasSchema, ({ account, alias }) =>
      bank.payee(account, alias),
    ),
    action('transfer_funds', 'Moves dollars between two accounts.', transferSchema, (input, run) =>
      bank.transfer(run, input),
    ),
    action('save_payee', "Saves a payee's account under an alias.", payeeSchema, (input) =>
      bank.savePayee(input),
    ),
    action('freeze_card', "Freezes an account's card.", accountSchema, ({ account }) =>
      bank.freezeCard(account),
    ),
    { ...approval, callers: ['gate'] },
  ];
}
