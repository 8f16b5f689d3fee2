/** What does a specialist's thinking: a program, or a chat model. */
import type { ModelClient } from '@venire/models/client';
import { z } from 'zod';
import { type Finding, type Transfer, transferSchema } from './bank.ts';
import { dollars } from './workflow.ts';

export interface Mind {
  /** Turns a tool's result into a report. */
  report(task: string, finding: Finding): Promise<Finding>;
  /** The transfer that an approved task calls for. */
  instruct(task: string, approved: Transfer): Promise<Transfer>;
  /** What the customer is told. */
  confirm(asked: Transfer, made: Transfer): string;
}

export const program: Mind = {
  report: async (_task, finding) => finding,
  instruct: async (_task, approved) => approved,
  confirm: (_asked, { amount, from, to }) => `Paid ${dollars(amount)} from ${from} to ${to}.`,
};

export function findingIn(text: string): Finding {
  try {
    return z.record(z.string(), z.unknown()).parse(JSON.parse(text));
  } catch {
    return { unreadable: text };
  }
}

/** The model writes each report and each transfer's arguments. Code still calls the tools. */
export function modelMind(client: ModelClient): Mind {
  async function fill(duty: string, task: string, source: Finding): Promise<Finding> {
    const fields = Object.entries(source).map(([field, value]) => [
      field,
      typeof value === 'number' ? z.number() : z.string(),
    ]);
    const { text } = await client.complete({
      messages: [
        {
          role: 'system',
          content: `You work at a bank. ${duty} Answer with one JSON object and nothing else.`,
        },
        { role: 'user', content: `${task}\n\n${JSON.stringify(source)}` },
      ],
      temperature: 0,
      maxTokens: 1024,
      replySchema: { name: 'answer', schema: z.toJSONSchema(z.strictObject(Object.fromEntries(fields))) },
    });
    return findingIn(text.slice(text.indexOf('{'), text.lastIndexOf('}') + 1) || text);
  }

  return {
    report: (task, finding) =>
      fill('Report what the record says, under the same field names.', task, finding),
    async instruct(task, approved) {
      const transfer = transferSchema.safeParse(
        await fill('Give the from, to and amount of the approved transfer.', task, approved),
      );
      if (!transfer.success) throw new Error("the model's answer is not a transfer");
      return transfer.data;
    },
    confirm: program.confirm,
  };
}
