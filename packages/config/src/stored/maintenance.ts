/** A service's maintenance settings. They are stored as `upkeep.json` in its folder, and the environment overrides them. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readJsonFile, replaceJsonFile } from '@venire/files';
import { InputError } from '@venire/protocol';
import { z } from 'zod';
import { addressOf } from '../address.ts';

const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

/** Gives infinity for `forever`, and NaN for text that is not a period. */
export function periodMs(text: string): number {
  const [, count, unit = ''] = /^(\d{1,9})([smhd])$/.exec(text) ?? [];
  return text === 'forever' ? Number.POSITIVE_INFINITY : Number(count) * (UNIT_MS[unit] ?? Number.NaN);
}

export const maintenanceShape = {
  monitor: z
    .string()
    .refine((text) => text === 'off' || addressOf(text), 'give an address such as 127.0.0.1:9464, or "off"'),
  keepBodies: z
    .string()
    .refine((text) => periodMs(text) >= 0, 'give a period such as 12h or 30d, or "forever"'),
  drain: z.string().refine((text) => Number.isFinite(periodMs(text)), 'give a period such as 20s'),
};

const fileSchema = z.strictObject({ version: z.literal(1), ...z.object(maintenanceShape).partial().shape });

export type Maintenance = Omit<z.output<typeof fileSchema>, 'version'>;

const VARIABLES = { monitor: 'VENIRE_MONITOR', keepBodies: 'VENIRE_KEEP_BODIES', drain: 'VENIRE_DRAIN' };

export const maintenancePath = (dir: string): string => join(dir, 'upkeep.json');

/** `source` names the flag or variable that the text came from. */
export function checkSetting(key: keyof Maintenance, text: string, source: string): string {
  const { error } = maintenanceShape[key].safeParse(text);
  if (error) throw new InputError(`${source} is "${text}": ${error.issues[0]?.message}.`);
  return text;
}

export const storedMaintenance = (dir: string): Maintenance =>
  existsSync(maintenancePath(dir)) ? readJsonFile(maintenancePath(dir), fileSchema) : {};

export function settingOf(dir: string, key: keyof Maintenance): string | undefined {
  const text = process.env[VARIABLES[key]];
  return text ? checkSetting(key, text, VARIABLES[key]) : storedMaintenance(dir)[key];
}

/** The file is not created until it has a setting to hold. */
export function storeMaintenance(dir: string, changes: Maintenance): void {
  const path = maintenancePath(dir);
  if (!existsSync(path) && Object.values(changes).every((value) => value === undefined)) return;
  replaceJsonFile(path, fileSchema.parse({ version: 1, ...storedMaintenance(dir), ...changes }));
}
