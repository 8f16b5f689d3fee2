import { z } from 'zod';

/** The version of the rosters, headers, bodies and certificates that are written, and of the links between peers. */
export const WIRE_VERSION = 2;

/** What was signed under an earlier version is read for ever. */
export const versionSchema = z.literal([1, WIRE_VERSION]);
