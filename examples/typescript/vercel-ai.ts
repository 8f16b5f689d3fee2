/** Vercel's AI SDK, on /responses. */
import { createOpenAI } from '@ai-sdk/openai';
import { generateText, stepCountIs, streamText, tool } from 'ai';
import { type Member, MODEL, REQUEST, STREAM, TEAM } from './team.ts';

async function ask({ endpoint, instructions, tool: own }: Member, prompt: string): Promise<string> {
  const { name, description, parameters, execute } = own;
  const request = {
    model: createOpenAI(endpoint)(MODEL),
    system: instructions,
    prompt,
    tools: { [name]: tool({ description, inputSchema: parameters, execute }) },
    stopWhen: stepCountIs(5),
    experimental_telemetry: { isEnabled: false },
  };
  if (!STREAM) return (await generateText(request)).text;

  const result = streamText(request);
  for await (const part of result.fullStream) {
    // `streamText` throws nothing by itself, and `textStream` would just end.
    if (part.type === 'error') throw part.error;
    if (part.type === 'text-delta') process.stdout.write(part.text);
  }
  return result.text;
}

let report = REQUEST;
for (const member of TEAM) report = await ask(member, report);
console.log(`\nResult: ${report}`);
