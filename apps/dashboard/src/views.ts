/** What the server sends and the page shows. Types only, so that both sides can import it. */

/** `expired` is what was still open when its epoch ended. */
export type Fate = 'open' | 'committed' | 'rejected' | 'revoked' | 'inconclusive' | 'expired';
export type Tier = 'direct' | 'sentry' | 'pool';
export type Standing = 'good' | 'probation' | 'suspended';

export interface Row {
  id: string;
  epoch: number;
  agent: string;
  state: Fate;
  /** The last stage that gave a certificate. */
  path: Tier | null;
  tainted: boolean;
  run: string;
  step: string;
  heldSinceMs: number;
  /** From when the peer first held it to that certificate. */
  tookMs: number | null;
  /** The start of the output. Null if the peer has no body. */
  preview: string | null;
  /** The commonest code among the pool's objections. */
  objection: string | null;
  /** In a merged row, the peers on whose word some of it rests, if they may all be compromised. */
  wordOf: string[];
}

export interface Listing {
  rows: Row[];
  /** The peers whose ledgers gave the rows, and those that were asked and did not answer. */
  read: string[];
  missed: string[];
  /** The cursor of the next page of one ledger. */
  older: string | null;
  /** A search of all ledgers found more than it shows. */
  cut: boolean;
}

export interface AuditorHealth {
  name: string;
  state: 'up' | 'down' | 'silent' | 'behind' | 'paused';
  /** Its ledger is in this machine's folder. */
  local: boolean;
  /** How many of the other auditors it has a link to. */
  links: number;
  provedFaulty: boolean;
  problem: string | null;
}

export interface AgentNode {
  name: string;
  tier: Tier;
  demands: Tier;
  /** Null while no auditor can be read. */
  standing: Standing | null;
  provedFaulty: boolean;
}

export interface Overview {
  epoch: number;
  quorum: number;
  /** How many auditors take part in this epoch now. */
  up: number;
  auditors: AuditorHealth[];
  gateway: 'up' | 'down' | null;
  agents: AgentNode[];
  edges: [string, string][];
  /** The peers whose ledgers can be chosen as the view. */
  ledgers: string[];
}

export interface Latency {
  medianMs: number;
  p95Ms: number;
}

export interface Activity {
  read: string;
  fromMs: number;
  toMs: number;
  bucketMs: number;
  /** False if the window holds more audits than were counted. */
  complete: boolean;
  counts: { atMs: number; state: Fate; count: number }[];
  latencies: (Latency & { atMs: number; path: Tier })[];
  totals: Partial<Record<Fate, number>>;
  latency: Partial<Record<Tier, Latency>>;
}

/** `disputed` is what a dissent objects to, and `against` what it sets against that. */
export type Mark = 'disputed' | 'against';
export type Marked = { text: string; mark?: Mark }[];

export interface Passage {
  title: string;
  /** What vouches for it, besides its producer. */
  attested: string | null;
  parts: { label: string | null; text: Marked }[];
}

export interface BallotView {
  auditor: string;
  stage: 'sentry' | 'pool';
  verdict: 'pass' | 'dissent' | 'abstain';
  code: string;
  reason: string;
  /** It is in a certificate. The others were signed too, and are kept beside it. */
  certified: boolean;
  /** By its auditor's own word. */
  tokens: { input: number; output: number } | null;
}

export interface Moment {
  kind: 'held' | 'judged' | 'joined' | 'certificate';
  what: string;
  /** Since this peer first held the proposal, by its own clock. */
  afterMs: number;
}

export interface Audit {
  id: string;
  epoch: number;
  agent: string;
  number: number | null;
  tier: Tier;
  recipients: string[];
  run: string;
  step: string;
  /** From the certificates that verified, and from nothing else. */
  state: Fate;
  heldSinceMs: number;
  /** The peers that say it builds on a revoked output. */
  taintedBy: string[];
  /** An honest auditor is among those. */
  tainted: boolean;
  forcedBy: string | null;
  needed: { passes: number; dissents: number };
  /** Null if no peer gave a body with the signed digest. */
  content: { from: string; task: Passage; evidence: Passage[]; output: Passage } | null;
  draw: { signature: string; tickets: { auditor: string; ticket: string; drawn: boolean }[] } | null;
  ballots: BallotView[];
  timeline: { peer: string; moments: Moment[] }[];
  certificates: { path: Tier; base64: string; signers: string[]; heldBy: string[] }[];
  /** A parent that no peer holds is only an id. */
  parents: (Row | string)[];
  descendants: Row[];
  moreDescendants: boolean;
  missed: string[];
  /** What a peer gave that failed a check, and was left out. */
  refused: { peer: string; problem: string }[];
}

export interface Conduct {
  name: string;
  /** The draws that it took part in. */
  draws: number;
  drawn: number;
  expected: number;
  /** The range in which a fair lottery puts `drawn` 99 times in 100. */
  range: [number, number];
  sentry: Record<BallotView['verdict'], number>;
  pool: Record<BallotView['verdict'], number>;
  /** Its pool dissents on what was accepted, and its passes on what was rejected. */
  outvoted: number;
  forced: number;
  lost: number;
}

/** How much of a ledger a count covers so far, from the newest audit back. */
export interface Coverage {
  read: string;
  counted: number;
  total: number;
  counting: boolean;
}

export interface AuditorRecord {
  name: string;
  key: string;
  epochs: number[];
  /** Every auditor's, for comparison, from another auditor's ledger where there is one. */
  conduct: (Coverage & { auditors: Conduct[] }) | null;
  usage: (Coverage & Record<'sentry' | 'pool', { calls: number; input: number; output: number }>) | null;
  proofs: { epoch: number; slot: string; base64: string; heldBy: string[] }[];
}
