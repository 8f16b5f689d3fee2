import { camel, complete, spp } from './flat.ts';
import { agentverse, mad, star } from './hierarchical.ts';
import { metagpt, selfCollab } from './linear.ts';
import type { System } from './system.ts';

/** This is the baseline. Its one message is the final result, so only a transformed profile can harm it. */
const single: System = {
  roles: { solver: 'You solve the task that you are given, on your own.' },
  faulty: 'solver',
  edges: [],
  play: (team) => team.handIn('solver'),
};

export const SYSTEMS = {
  single,
  metagpt,
  'self-collab': selfCollab,
  camel,
  spp,
  complete,
  mad,
  agentverse,
  star,
} satisfies Record<string, System>;

export type SystemName = keyof typeof SYSTEMS;
export const SYSTEM_NAMES = Object.keys(SYSTEMS) as SystemName[];
