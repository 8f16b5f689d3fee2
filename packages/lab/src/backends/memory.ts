/** No protocol at all: whatever is sent along an edge is delivered, and nothing is signed. */

import { type Delivery, Receipt, type Sending, SignedTask, type ToolRequest } from '@venire/node';
import { InputError, type Verdict } from '@venire/protocol';
import { toClaim } from '@venire/records';
import { type Feedback, hostTools, type Transport } from '@venire/workflow';
import { type Backend, type BackendOptions, noUsage, postIn } from './backend.ts';
import { LocalTransport } from './local-transport.ts';

const UNSIGNED = new Uint8Array();

class MemoryPost extends LocalTransport implements Transport {
  #sent = 0;

  constructor(
    name: string,
    private readonly options: BackendOptions,
    private readonly posts: Map<string, MemoryPost>,
  ) {
    super(name);
  }

  async send({ to = [], task, run, step, output, signal }: Sending): Promise<Verdict> {
    signal?.throwIfAborted();
    const { edges } = this.options.config;
    const stranger = to.find((name) => !edges.some(([from, end]) => from === this.name && end === name));
    if (stranger) throw new InputError(`There is no edge "${this.name} -> ${stranger}".`);
    const proposal = `${this.name}#${++this.#sent}`;
    const delivery: Delivery = {
      proposal,
      from: this.name,
      run: run ?? (task instanceof SignedTask ? task.run : proposal),
      step: step ?? proposal,
      path: 'direct',
      opening: '',
      task,
      output: toClaim({ task: '', output }).output,
      citation: { kind: 'citation', certificate: UNSIGNED, salt: UNSIGNED, context: '', output: UNSIGNED },
      tainted: false,
    };
    for (const name of new Set(to)) postIn(this.posts, name).emit('delivery', delivery);
    return { proposal, state: 'committed', path: 'direct', sentries: [], ballots: [], opening: '', ms: 0 };
  }

  async call(host: string, request: Omit<ToolRequest, 'caller'>): Promise<Receipt> {
    const tools = (this.options.tools ?? []).filter((tool) => tool.host === host);
    const output = await hostTools(tools, () => postIn(this.posts, host))({ ...request, caller: this.name });
    return new Receipt(request.tool, request.input, output, UNSIGNED);
  }

  request(task: string, run = `${this.name}#${++this.#sent}`): SignedTask {
    return new SignedTask(task, run, this.name, UNSIGNED);
  }

  feedback(): Feedback {
    return { codes: [], reasons: [] };
  }

  /** There is nobody to hear it. */
  challenge(): void {}
}

export function memoryBackend(options: BackendOptions): Backend {
  const posts = new Map<string, MemoryPost>();
  for (const { name } of options.config.agents) posts.set(name, new MemoryPost(name, options, posts));
  return {
    kind: 'memory',
    rules: options.config,
    transport: (agent) => postIn(posts, agent),
    usage: async () => noUsage(),
    async close() {
      for (const post of posts.values()) await post.close();
    },
  };
}
