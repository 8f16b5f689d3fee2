/** What the demo's processes tell the one that started them. It is for the display: no agent hears any of it. */
import type { Output, Verdict } from '@venire/protocol';

export type Note =
  /** It has a link to every peer that it needs. */
  | { kind: 'ready' }
  | { kind: 'audited'; output: Output; verdict: Verdict }
  | { kind: 'replied'; text: string }
  /** `message` and `sent` are deliveries, as `deliveryKey` names them. */
  | { kind: 'handled'; message: string; sent: string[]; failure?: string };

export const deliveryKey = (proposal: string, recipient: string): string => `${recipient} ${proposal}`;
