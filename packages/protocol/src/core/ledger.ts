/** What the core stores, and how it reads its past. A node keeps the ledger on disk, and the simulator keeps it in memory. */
import type { Holdings, Path, State } from '../certificate.ts';
import type { Reason } from '../reason.ts';
import type { MemberIndex } from '../roster/roster.ts';
import type { Header, ProposalId } from '../wire/statement.ts';

/** `open` holds what a restart must take up again. A proposal stands in a queue once, in order of arrival. */
export type Queue = 'open' | 'inbox' | 'challenges' | `${'outbox' | 'unread'}/${MemberIndex}`;

export interface Decision extends Holdings {
  state: State;
  /** The pool certificate holds a dissent and does not accept. */
  strike: boolean;
}

/** Writing an entry again changes nothing. Only a cursor and a decision ever take a new value. */
export type Entry =
  | { kind: 'header'; header: Header; atMs: number }
  | { kind: 'body'; proposal: ProposalId; bytes: Uint8Array }
  /** A reason is deleted together with its proposal's body. */
  | { kind: 'reason'; proposal: ProposalId; reason: Reason }
  /** A write-once slot. Other bytes for the same slot are our own bug, and the write must throw. */
  | { kind: 'fact'; proposal: ProposalId; slot: string; bytes: Uint8Array }
  | { kind: 'certificate'; proposal: ProposalId; path: Path; bytes: Uint8Array; decision: Decision }
  | { kind: 'tainted'; proposal: ProposalId }
  | { kind: 'queued' | 'dequeued'; queue: Queue; proposal: ProposalId }
  | { kind: 'step'; key: string; proposal: ProposalId }
  | { kind: 'fault'; accused: MemberIndex; bytes: Uint8Array }
  | { kind: 'cursor'; member: MemberIndex; position: number };

export interface ProposalRow extends Decision {
  id: ProposalId;
  header: Uint8Array;
  number: number | null;
  /** The producer, then the recipients. */
  parties: MemberIndex[];
  heldSinceMs: number;
  tainted: boolean;
}

export type NumberedRow = ProposalRow & { number: number };

export interface Listing {
  /** Counts this ledger's certificates from 1, in the order in which they were stored. */
  position: number;
  proposal: ProposalId;
  path: Path;
}

/** Shows the entries of every earlier step, and none of the step that is running. */
export interface Ledger {
  proposal(id: ProposalId): ProposalRow | undefined;
  body(id: ProposalId): Uint8Array | undefined;
  reasons(id: ProposalId): Uint8Array[];
  facts(id: ProposalId): Map<string, Uint8Array>;
  certificate(id: ProposalId, path: Path): Uint8Array | undefined;
  /** A producer's proposals with numbers from `first` to `last`, in that order. A faulty one may repeat a number. */
  numbered(producer: MemberIndex, first: number, last: number): NumberedRow[];
  /** 0 if there is none. */
  highestNumber(producer: MemberIndex): number;
  /** The sentry commits first held since then that the pool has not decided, oldest first. */
  sentryCommitsSince(sinceMs: number): ProposalId[];
  children(id: ProposalId): ProposalId[];
  certificatesAfter(position: number, limit: number): Listing[];
  queue(queue: Queue, limit?: number): ProposalId[];
  stepTakenBy(key: string): ProposalId | undefined;
  faults(): Map<MemberIndex, Uint8Array>;
  cursor(member: MemberIndex): number;
}
