/** The ceremony's control calls. The operator makes all but `FETCH_DEAL`, and repeats each until it is done. */
import { route } from '@venire/node';
import { hash, hex, MAX_AUDITORS, rosterSpecSchema, uint } from '@venire/protocol';
import { z } from 'zod';
import { dkgResultSchema } from './rounds/dkg-result.ts';
import { listFileSchema } from './rounds/list.ts';
import { COMMITMENT, COMPLAINT, type Complaint, dealSchema } from './rounds/statements.ts';

export type Progress<Result> =
  | { state: 'working'; lacking: number[] }
  | { state: 'done'; result: Result }
  | { state: 'complained'; complaint: Complaint };

const progress = <Result>(result: z.ZodType<Result>): z.ZodType<Progress<Result>> =>
  z.discriminatedUnion('state', [
    /** `lacking` holds the auditors whose shares it still waits for. */
    z.strictObject({ state: z.literal('working'), lacking: z.array(uint).max(MAX_AUDITORS) }),
    z.strictObject({ state: z.literal('done'), result }),
    z.strictObject({ state: z.literal('complained'), complaint: COMPLAINT.schema }),
  ]);

const ceremony = z.strictObject({ id: hash });

export const COMMIT = route('ceremony-commit', listFileSchema, progress(COMMITMENT.schema));

export const DEAL = route(
  'ceremony-deal',
  ceremony.extend({ commitments: z.array(COMMITMENT.schema).max(MAX_AUDITORS) }),
  progress(z.null()),
);

export const COMBINE = route('ceremony-combine', ceremony, progress(dkgResultSchema));

export const ENDORSE = route(
  'ceremony-endorse',
  ceremony.extend({ terms: rosterSpecSchema }),
  progress(hex(64)),
);

export const LEAVE = route('ceremony-leave', ceremony, z.null());

/** One auditor calls another. Noise authenticates the caller, which decides whose share the answer may hold. */
export const FETCH_DEAL = route('ceremony-parcel', ceremony, dealSchema);
