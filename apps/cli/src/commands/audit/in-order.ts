/** How many finished results may wait behind a slow one, for each job that may run. */
const SLACK = 16;

/**
 * Maps a stream with at most `concurrency` jobs running, and yields each result as soon as all before it are out,
 * even while the source has nothing more to give. A job must not reject. If the source fails, the jobs already
 * started are yielded first.
 */
export async function* mapInOrder<T, R>(
  source: AsyncIterable<T>,
  concurrency: number,
  job: (item: T) => Promise<R>,
  signal: AbortSignal,
): AsyncGenerator<R> {
  const results: Promise<R>[] = [];
  let change = Promise.withResolvers<void>();
  let running = 0;
  let exhausted = false;
  const changed = (): void => {
    change.resolve();
    change = Promise.withResolvers();
  };
  signal.addEventListener('abort', changed);

  const feeding = (async () => {
    for await (const item of source) {
      while (running >= concurrency || results.length >= concurrency * SLACK) await change.promise;
      if (signal.aborted) return;
      running++;
      results.push(
        job(item).finally(() => {
          running--;
          changed();
        }),
      );
      changed();
    }
  })();
  const finish = (): void => {
    exhausted = true;
    changed();
  };
  feeding.then(finish, finish);

  while (results[0] || !(exhausted || signal.aborted)) {
    if (!results[0]) {
      await change.promise;
      continue;
    }
    yield await results[0];
    results.shift();
    changed();
  }
  if (exhausted) await feeding;
}
