/** How one service is looked after. The environment overrides `upkeep.json` in its folder, which is generated if there is any to hold. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readJsonFile, replaceJsonFile } from '@venire/files';
import { InputError } from '@venire/protocol';
import { z } from 'zod';
import { addressOf } from '../address.ts';

const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

/** Infinite for `forever`, and NaN for what is no period. */
export function periodMs(text: string): number {
  const [, count, unit = ''] = /^(\d{1,9})([smhd])$/.exec(text) ?? [];
  return text === 'forever' ? Number.POSITIVE_INFINITY : Number(count) * (UNIT_MS[unit] ?? Number.NaN);
}

export const maintenanceSchema = z.strictObject({
  version: z.literal(1),
  monitor: z
    .string()
    .refine((text) => text === 'off' || addressOf(text), 'give an address such as 127.0.0.1:9464, or "off"')
    .optional(),
  keepBodies: z
    .string()
    .refine((text) => periodMs(text) >= 0, 'give a period such as 12h or 30d, or "forever"')
    .optional(),
  drain: z
    .string()
    .refine((text) => Number.isFinite(periodMs(text)), 'give a period such as 20s')
    .optional(),
});

export type Maintenance = Omit<z.output<typeof maintenanceSchema>, 'version'>;

const VARIABLES = {
  monitor: 'VENIRE_MONITOR',
  keepBodies: 'VENIRE_KEEP_BODIES',
  drain: 'VENIRE_DRAIN',
} as const;

const upkeepPath = (dir: string): string => join(dir, 'upkeep.json');

/** `source` names the flag or variable that the text came from. */
export function checkSetting(key: keyof Maintenance, text: string, source: string): string {
  const { error } = maintenanceSchema.shape[key].safeParse(text);
  if (error) throw new InputError(`${source} is "${text}": ${error.issues[0]?.message}.`);
  return text;
}

export const storedMaintenance = (dir: string): Maintenance =>
  existsSync(upkeepPath(dir)) ? readJsonFile(upkeepPath(dir), maintenanceSchema) : {};

export function settingOf(dir: string, key: keyof Maintenance): string | undefined {
  const text = process.env[VARIABLES[key]];
  return text ? checkSetting(key, text, VARIABLES[key]) : storedMaintenance(dir)[key];
}

export function storeMaintenance(dir: string, changes: Maintenance): void {
  const path = upkeepPath(dir);
  if (!existsSync(path) && Object.values(changes).every((value) => value === undefined)) return;
  replaceJsonFile(path, maintenanceSchema.parse({ version: 1, ...storedMaintenance(dir), ...changes }));
}
