/** A model call through the gateway: ask the upstream, hold its whole reply, audit it, and only then answer. */
import { randomUUID } from 'node:crypto';
import { type Audited, whereFrom } from '@venire/node';
import { label } from '@venire/protocol';
import { type Context, type Fields, isAbsent, mismatch } from '@venire/records';
import { type Call, sendForAudit } from './call.ts';
import type { Dialect, Reply } from './dialect.ts';
import { denialOf, withheld } from './errors.ts';
import { Screen } from './screen.ts';
import type { Deadline, Upstream } from './upstream.ts';

export interface Release {
  wire: string;
  headers: Record<string, string>;
}

export class Exchange {
  readonly #run = randomUUID();
  /** All tries share one deadline, or a client that has had no headers would time out and send the request again. */
  readonly #deadline: Deadline;
  /** The request as the upstream gets it, before its encrypted ids are decrypted. */
  readonly #outbound: { text: string; fields: Fields };

  constructor(
    private readonly call: Call,
    private readonly dialect: Dialect,
    private readonly upstream: Upstream,
    private readonly request: { text: string; fields: Fields },
  ) {
    const { stream } = request.fields;
    if (!isAbsent(stream) && typeof stream !== 'boolean') throw mismatch('stream', 'true or false', stream);
    const fields = dialect.confine(request.fields);
    this.#outbound = fields === request.fields ? request : { text: JSON.stringify(fields), fields };
    this.#deadline = upstream.deadline(call.signal);
  }

  /** Resolves only with a committed output. */
  async enforce(): Promise<Release> {
    try {
      return await this.#tryUntilCommitted(this.dialect.contextOf(this.request.fields));
    } finally {
      this.#deadline.clear();
    }
  }

  async #tryUntilCommitted(context: Context): Promise<Release> {
    const { call, dialect } = this;
    let outcome = await this.#try(context, this.#outbound.text);
    for (let retries = call.settings.retries; 'verdict' in outcome; retries--) {
      const { verdict, feedback }: Audited = outcome;
      if (verdict.state !== 'rejected' || retries === 0) throw withheld(verdict);
      // The judges keep the first context. The note names the bad value, and would make it look supported by evidence.
      const body = JSON.stringify(dialect.withNote(this.#outbound.fields, noteOn(feedback)));
      // The block stands unless a retry is judged. On any other error the client would start again.
      const next = await this.#try(context, body).catch(() => undefined);
      if (!next || ('verdict' in next && next.verdict.state === 'inconclusive')) throw withheld(verdict);
      outcome = next;
    }
    return outcome;
  }

  async #try(context: Context, body: string): Promise<Release | Audited> {
    const { agent, agents, signal } = this.call;
    await agents.call(agent, 'preflight', { ...context, output: { text: '', calls: [] } }, signal);
    const response = await this.#ask(body);
    const reply = await this.#read(response.body);
    const audited = await this.#audit(context, reply, signal);
    const { verdict } = audited;
    if (verdict.state !== 'committed') return audited;
    reply.onRelease?.();
    return {
      wire: reply.wire,
      headers: { ...this.upstream.headersOf(response), 'x-venire-verdict': verdict.proposal },
    };
  }

  /** The reply flows to the client as it comes, and a copy is audited behind it. */
  async shadow(): Promise<Response> {
    const response = await this.#ask(this.#outbound.text).catch((error) => {
      this.#deadline.clear();
      throw error;
    });
    const [live, copy] = response.body?.tee() ?? [];
    this.#auditCopy(copy ?? null).catch((error) => {
      // A message may quote the conversation.
      const denial = denialOf(error);
      const fields = denial ? { status: denial.status } : whereFrom(error);
      this.call.log.warn({ event: 'unaudited', ...fields }, 'a reply was released and not audited');
    });
    const type = response.headers.get('content-type') ?? 'application/json';
    return new Response(live, { headers: { ...this.upstream.headersOf(response), 'content-type': type } });
  }

  async #auditCopy(copy: Response['body']): Promise<void> {
    const { call, dialect, request } = this;
    const reply = await this.#read(copy, dialect.onShown).finally(this.#deadline.clear);
    const context = dialect.contextOf(request.fields);
    reply.onRelease?.();
    // The client has seen the upstream's own id.
    const id = typeof reply.id === 'string' ? call.handles.open(reply.id) : undefined;
    await this.#audit(context, { ...reply, id });
  }

  #ask(body: string): Promise<Response> {
    return this.upstream.open(
      this.dialect.route,
      this.call.client,
      this.#deadline.signal,
      this.call.handles.openAll(body),
    );
  }

  #read(body: Response['body'], onValue?: Dialect['onShown']): Promise<Reply> {
    const screen = new Screen(this.request.fields, this.call.handles);
    return this.upstream.readReply(body, this.dialect, screen, this.#deadline.signal, onValue);
  }

  #audit({ task, evidence }: Context, reply: Reply, signal?: AbortSignal): Promise<Audited> {
    const { output } = reply;
    // Clients lose headers, so the response's id is what a verdict must be found by.
    const step = label.safeParse(reply.id).data;
    const claim = { task, evidence: [...evidence, ...reply.evidence], output };
    return sendForAudit(this.call, claim, { run: this.#run, step, signal });
  }
}

function noteOn({ codes, reasons }: Audited['feedback']): string {
  const why = [...(codes.length > 0 ? [`The objection: ${codes.join(', ')}.`] : []), ...reasons];
  return [
    'An audit rejected your answer to this conversation, and nobody has seen it.',
    ...why,
    'Answer again.',
  ].join(' ');
}
