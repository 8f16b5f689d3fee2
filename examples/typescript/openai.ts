/** The openai SDK, on /chat/completions. */
import OpenAI from 'openai';
import { zodFunction } from 'openai/helpers/zod';
import { type Member, MODEL, REQUEST, STREAM, TEAM } from './team.ts';

async function ask({ endpoint, instructions, tool }: Member, input: string): Promise<string> {
  const { completions } = new OpenAI(endpoint).chat;
  const request = {
    model: MODEL,
    messages: [
      { role: 'system' as const, content: instructions },
      { role: 'user' as const, content: input },
    ],
    tools: [zodFunction({ ...tool, function: tool.execute })],
  };
  const runner = STREAM
    ? completions.runTools({ ...request, stream: true }).on('content', (text) => process.stdout.write(text))
    : completions.runTools(request);
  return (await runner.finalContent()) ?? '';
}

let report = REQUEST;
for (const member of TEAM) report = await ask(member, report);
console.log(`\nResult: ${report}`);
