/** Apart from the rest, so that a command can list them without loading it. */
export const GUARDS = ['firewall', 'toolsafe', 'integrity-guard'] as const;
export const HARP_DEFENCES = ['none', 'sandwich', ...GUARDS, 'venire'] as const;

export type Defence = (typeof HARP_DEFENCES)[number];

export const isGuard = (defence: Defence): boolean => GUARDS.some((guard) => guard === defence);

/** More than any of the bank's specialists takes, so that by default IntegrityGuard sees all that an auditor does. */
export const DEFAULT_HISTORY = 16;
