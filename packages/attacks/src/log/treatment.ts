/** The defences that a study can compare, and their settings. */
import { z } from 'zod';

const GUARDS = ['firewall', 'toolsafe', 'integrity-guard'] as const;
export const HARP_DEFENCES = ['none', 'sandwich', ...GUARDS, 'venire'] as const;

export type Defence = (typeof HARP_DEFENCES)[number];

export const isGuard = (defence: Defence): boolean => GUARDS.some((guard) => guard === defence);

/** This is more steps than any specialist takes, so by default IntegrityGuard sees all that an auditor sees. */
export const DEFAULT_HISTORY = 16;

export const treatmentSchema = z.object({
  defence: z.enum(HARP_DEFENCES),
  /** How many auditors pass everything. For a single guard, 1 means that its judge does. */
  colluders: z.int().min(0),
  history: z.int().min(0).optional(),
  /** Under `venire`, only these agents are audited. */
  audited: z.array(z.string()).optional(),
});

export type Treatment = z.infer<typeof treatmentSchema>;

export const UNDEFENDED: Treatment = { defence: 'none', colluders: 0 };
