import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Spans } from '../src/monitor/spans.ts';

test('peers that sample by ratio choose the same audits', async () => {
  const exported = [];
  const collector = createServer(async (request, response) => {
    const { resourceSpans } = await json(request);
    exported.push(resourceSpans[0].scopeSpans[0].spans.map(({ traceId }) => traceId));
    response.end('{}');
  });
  await once(collector.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    collector.close().closeAllConnections();
    vi.unstubAllEnvs();
  });
  vi.stubEnv('OTEL_EXPORTER_OTLP_TRACES_ENDPOINT', `http://127.0.0.1:${collector.address().port}`);
  vi.stubEnv('OTEL_TRACES_SAMPLER', 'parentbased_traceidratio');
  vi.stubEnv('OTEL_TRACES_SAMPLER_ARG', '0.5');

  const proposals = Array.from({ length: 40 }, (_, index) =>
    createHash('sha256').update(`${index}`).digest('hex'),
  );
  for (const name of ['auditor-1', 'auditor-2']) {
    const spans = new Spans(name, 'auditor');
    for (const proposal of proposals)
      spans.onJudgeCall({ proposal, stage: 'pool', outcome: 'pass', waitedMs: 0, tookMs: 1 });
    await spans.close();
  }
  expect(exported).toEqual([exported[0], exported[0]]);
  expect(exported[0].length).toBeLessThan(proposals.length);
  expect(proposals.map((id) => id.slice(0, 32))).toEqual(expect.arrayContaining(exported[0]));
});
