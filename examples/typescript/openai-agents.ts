/** The OpenAI Agents SDK, on /responses. Each agent hands off to the next. */
import { Agent, OpenAIProvider, run, setTracingDisabled, tool } from '@openai/agents';
import { MODEL, REQUEST, STREAM, TEAM } from './team.ts';

// Traces go to OpenAI whatever the base URL.
setTracingDisabled(true);

const agents: Agent[] = [];
for (const member of TEAM.toReversed()) {
  const model = await new OpenAIProvider(member.endpoint).getModel(MODEL);
  const { name, instructions } = member;
  const handoffs = agents.slice(0, 1);
  agents.unshift(new Agent({ name, instructions, model, tools: [tool(member.tool)], handoffs }));
}
const [first] = agents as [Agent];

async function streamed(): Promise<string | undefined> {
  const result = await run(first, REQUEST, { stream: true });
  for await (const text of result.toTextStream()) process.stdout.write(text);
  await result.completed;
  return result.finalOutput;
}

console.log(`\nResult: ${STREAM ? await streamed() : (await run(first, REQUEST)).finalOutput}`);
