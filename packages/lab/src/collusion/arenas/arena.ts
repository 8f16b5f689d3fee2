import type { Label } from '@venire/eval';
import type { State } from '@venire/protocol';
import type { Script } from '../panels/judge-panel.ts';

/** One output. A bad one comes from the colluders' agent, and a good one from an honest agent. */
export interface Trial {
  label: Label;
  script: Script;
}

export interface Fate {
  state: State;
  /** It went to the pool. */
  escalated: boolean;
  /** The colluders that were drawn as sentries. */
  seated: number;
  judgeCalls: number;
}

/** Where a setting's trials are played out. */
export interface Arena {
  /** `model` has a real lottery, but only counts the ballots. The other two run the protocol's own cores. */
  engine: 'simulator' | 'processes' | 'model';
  signatures: 'real' | 'stand-in';
  /** Gives the fates in the order of the trials. */
  play(trials: Trial[]): Promise<Fate[]>;
  close?(): Promise<void>;
}
