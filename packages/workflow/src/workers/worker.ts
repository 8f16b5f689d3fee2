/** One peer of a workflow in a process of its own: an agent, or the tools' host. */
import { type AgentPeer, Delivery, joinCluster, type Node, SignedTask } from '@venire/node';
import { assert, type ProposalId } from '@venire/protocol';
import { Actor } from '../actor.ts';
import { TOOL_HOST } from '../declared/schema.ts';
import { roleOf, type Workflow } from '../declared/workflow.ts';
import { hostTools } from '../tools.ts';
import type { TraceEvent } from '../trace.ts';
import type { CorrectionRequest, TurnRequest, TurnResult } from '../turn-types.ts';
import { Channel } from './channel.ts';

export type MemberMethods = {
  begin(task: SignedTask): void;
  act(cue: TurnRequest): Promise<TurnResult>;
  correct(referral: CorrectionRequest): Promise<TurnResult>;
};

export type ParentMethods = {
  record(event: TraceEvent): void;
  spoilt(nothing: undefined): ProposalId[];
  refer(referral: CorrectionRequest): Promise<TurnResult>;
};

/** An object loses its class on the way between processes. The auditors check the signatures in it all the same. */
const revive = <T extends object>(kind: { prototype: T }, copy: T): T =>
  Object.setPrototypeOf(copy, kind.prototype);

export async function runWorker(
  workflow: Workflow,
  { home, run }: { home: string; run: string },
): Promise<Node> {
  const joining: Promise<AgentPeer> = joinCluster({
    home,
    run,
    tools: hostTools(workflow.tools, () => joining),
  });
  const post = await joining;
  let begun: { actor: Actor; task: SignedTask } | undefined;

  const methods: MemberMethods = {
    begin(copy) {
      if (post.name === TOOL_HOST) return;
      const task = revive(SignedTask, copy);
      const actor = new Actor(post, roleOf(workflow, post.name), {
        run,
        task,
        rules: workflow.config,
        record: (event) => void parent.ask('record', event),
        spoilt: () => parent.ask('spoilt', undefined),
        refer: (referral) => parent.ask('refer', referral),
      });
      begun = { actor, task };
    },
    act(cue) {
      assert(begun, 'the run has begun');
      return begun.actor.act(cue);
    },
    correct(referral) {
      assert(begun, 'the run has begun');
      const cited = referral.cited.map((delivery) => revive(Delivery, delivery));
      return begun.actor.correct({ ...referral, task: begun.task, cited });
    },
  };
  const parent = new Channel<ParentMethods>(process, methods);
  return post.node;
}
