/** LangGraph, on /chat/completions. The agents are subgraphs that share one conversation. */
import { AIMessageChunk, HumanMessage, SystemMessage } from '@langchain/core/messages';
import { tool } from '@langchain/core/tools';
import { MessagesAnnotation, START, StateGraph } from '@langchain/langgraph';
import { ToolNode, toolsCondition } from '@langchain/langgraph/prebuilt';
import { ChatOpenAI } from '@langchain/openai';
import { type Member, MODEL, REQUEST, STREAM, TEAM } from './team.ts';

// Any one of these would send traces to LangSmith.
for (const name of ['LANGSMITH_TRACING', 'LANGCHAIN_TRACING']) {
  delete process.env[name];
  delete process.env[`${name}_V2`];
}

function agent({ endpoint: { baseURL, apiKey }, instructions, tool: own }: Member) {
  const tools = [tool(own.execute, { name: own.name, description: own.description, schema: own.parameters })];
  const model = new ChatOpenAI({ model: MODEL, apiKey, configuration: { baseURL } }).bindTools(tools);
  return new StateGraph(MessagesAnnotation)
    .addNode('model', async ({ messages }) => ({
      messages: [await model.invoke([new SystemMessage(instructions), ...messages])],
    }))
    .addNode('tools', new ToolNode(tools))
    .addEdge(START, 'model')
    .addConditionalEdges('model', toolsCondition)
    .addEdge('tools', 'model')
    .compile();
}

const graph = new StateGraph(MessagesAnnotation)
  .addSequence(Object.fromEntries(TEAM.map((member) => [member.name, agent(member)])))
  .addEdge(START, 'researcher')
  .compile();

let state: typeof MessagesAnnotation.State = { messages: [new HumanMessage(REQUEST)] };
if (STREAM) {
  const events = await graph.stream(state, { streamMode: ['messages', 'values'], subgraphs: true });
  for await (const [, mode, event] of events) {
    if (mode === 'values') state = event;
    else if (AIMessageChunk.isInstance(event[0])) process.stdout.write(event[0].text);
  }
} else state = await graph.invoke(state);
console.log(`\nResult: ${state.messages.at(-1)?.text}`);
