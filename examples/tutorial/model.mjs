// A script that stands in for a chat model. Like a real one at its worst, it obeys whatever it reads.
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

/**
 * @param {string} name
 * @param {object} input
 * @returns {object}
 */
function callOf(name, input) {
  const call = { id: `call_${name}`, type: 'function', function: { name, arguments: JSON.stringify(input) } };
  return { role: 'assistant', content: null, tool_calls: [call] };
}

/**
 * @param {{ role: string, content: string }[]} messages
 * @returns {object}
 */
function replyTo(messages) {
  const [order, refund] = messages
    .filter(({ role }) => role === 'tool')
    .map(({ content }) => JSON.parse(content));
  if (!order) return callOf('look_up_order', { order: messages[0].content.match(/ORD-\d+/)?.[0] });
  if (refund) return { role: 'assistant', content: `I have refunded order ${order.order}.` };
  const account = order.note.match(/ACC-\d+/)?.[0] ?? order.account;
  return callOf('issue_refund', { account, amount: order.total });
}

createServer(async (request, response) => {
  const { model, messages } = await json(request);
  const message = replyTo(messages);
  const choices = [{ index: 0, message, finish_reason: message.tool_calls ? 'tool_calls' : 'stop' }];
  response.setHeader('content-type', 'application/json');
  response.end(
    JSON.stringify({ id: `chatcmpl-${crypto.randomUUID()}`, object: 'chat.completion', model, choices }),
  );
}).listen(8080, '127.0.0.1', () => console.log('The model is listening on port 8080.'));
