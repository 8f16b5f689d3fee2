/** The feed's answers. A dashboard calls them itself for a folder on its machine, and through a peer's desk otherwise. */
import { toBase64, UnavailableError } from '@venire/protocol';
import type { Route } from '../control/route.ts';
import type { RpcEndpoint } from '../control/rpc-endpoint.ts';
import { conductOf, pulseOf, usageOf } from './counts.ts';
import { holdingOf } from './holding.ts';
import { type EpochLedger, LedgerReader, lastPosition } from './ledger-reader.ts';
import { list } from './list.ts';
import { BODY, CONDUCT, EXTENT, FAULTS, HOLDING, LIST, PULSE, type SliceRequest, USAGE } from './routes.ts';

type Answering<Request, Answer> = (shelf: LedgerReader, request: Request) => Answer | Promise<Answer>;

const entry = <Request, Answer>(route: Route<Request, Answer>, answer: Answering<Request, Answer>) =>
  [route, answer] as [Route<unknown, unknown>, Answering<unknown, unknown>];

const sliced =
  <Answer>(
    count: (volume: EpochLedger, slice: number) => Answer | Promise<Answer>,
  ): Answering<SliceRequest, Answer> =>
  (shelf, { epoch, slice }) => {
    const volume = shelf.volume(epoch);
    if (!volume) throw new UnavailableError(`It has no ledger of epoch ${epoch}.`);
    return count(volume, slice);
  };

const ANSWERS = new Map([
  entry(LIST, list),
  entry(HOLDING, (shelf, { id }) => holdingOf(shelf, id)),
  entry(BODY, (shelf, { epoch, id }) => {
    const bytes = shelf.volume(epoch)?.ledger.body(id);
    return bytes ? toBase64(bytes) : null;
  }),
  entry(FAULTS, (shelf) =>
    [...shelf.newestFirst()].flatMap(({ epoch, ledger }) =>
      [...ledger.faults().values()].map((bytes) => ({ epoch, bytes: toBase64(bytes) })),
    ),
  ),
  entry(EXTENT, (shelf) =>
    Array.from({ length: shelf.epochs }, (_, epoch) => {
      const volume = shelf.volume(epoch);
      return volume ? lastPosition(volume) : 0;
    }),
  ),
  entry(PULSE, sliced(pulseOf)),
  entry(CONDUCT, sliced(conductOf)),
  entry(USAGE, sliced(usageOf)),
]);

export async function runQuery<Request, Answer>(
  shelf: LedgerReader,
  route: Route<Request, Answer>,
  request: Request,
): Promise<Answer> {
  return route.response.parse(await ANSWERS.get(route)?.(shelf, request));
}

/** Ledgers hold outputs and their evidence, so only the operator and its viewers may read them. */
export function serveQueries(desk: RpcEndpoint): void {
  const shelf = new LedgerReader(desk.site.dir, desk.site.name, () => desk.site.chain);
  for (const [route, answer] of ANSWERS) {
    desk.serve(
      route,
      ({ operator, viewer }) => operator || viewer,
      (request) => answer(shelf, request),
    );
  }
}
