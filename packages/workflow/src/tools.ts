import type { Delivery, ToolHandler, ToolRequest } from '@venire/node';
import { messageOf } from '@venire/protocol';
import { Mailbox } from './mailbox.ts';
import type { Transport } from './transport.ts';

/** A tool as its callers know it. */
export interface ToolSpec {
  name: string;
  /** The agent that runs it and signs its receipts. */
  host: string;
  description?: string;
  /** A JSON Schema of its arguments. */
  parameters?: Record<string, unknown>;
  /** Each call is then a proposal at tier `pool`. Its host must demand that tier, and each caller needs an edge to it. */
  sideEffects?: boolean;
}

export interface Tool extends ToolSpec {
  /** By default any agent may call it. An inspector that is to repeat the calls must be among them. */
  callers?: string[];
  run(request: ToolRequest): string | Promise<string>;
}

/**
 * Answers the calls to a host's tools. A call with side effects runs only against a delivery of that very call,
 * which it uses up. `transport` is a function because the handler must exist before the peer does.
 */
export function hostTools(tools: Tool[], transport: () => Transport | Promise<Transport>): ToolHandler {
  return async (request) => {
    const { caller, run, input } = request;
    const tool = tools.find(({ name }) => name === request.tool);
    if (!tool || tool.callers?.includes(caller) === false) throw new Error(`${caller} may not call it`);
    if (tool.sideEffects) {
      const isThisCall = (delivery: Delivery): boolean =>
        delivery.from === caller &&
        delivery.run === run &&
        delivery.output.calls.some((call) => call.tool === tool.name && call.input === input);
      await Mailbox.of(await transport()).take(`a committed call to ${tool.name}`, isThisCall);
    }
    try {
      return await tool.run(request);
    } catch (error) {
      // The error is returned as the result and so gets a receipt, which shows the judges that the tool failed.
      return JSON.stringify({ error: messageOf(error) });
    }
  };
}
