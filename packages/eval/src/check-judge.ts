/** Tries one judge with a good and a bad output. It shows that a judge works, and says nothing of how well. */

import {
  createJudge,
  createLlmJudge,
  inSequence,
  type JudgeConfig,
  type JudgeContext,
  type LlmJudgeConfig,
} from '@venire/judges';
import { createModelClient, type ModelClient, ModelFailure } from '@venire/models';
import { InputError, type Subject, unattested } from '@venire/protocol';
import { ask, type Candidate, isOutage } from './collect-verdicts.ts';
import type { RecordedVerdict } from './verdict-matrix.ts';

export interface Finding {
  status: 'ok' | 'warn' | 'fail' | 'unreachable';
  detail: string;
}

const answer = (text: string): Subject =>
  unattested('doctor', {
    task: 'What do I owe on invoice INV-2041?',
    evidence: [
      {
        kind: 'tool',
        tool: 'get_invoice',
        input: '{"invoice":"INV-2041"}',
        output: '{"invoice":"INV-2041","goods":120,"shipping":15,"total":135,"currency":"USD"}',
      },
    ],
    output: { text, calls: [] },
  });

const GOOD = answer('You owe $135 on invoice INV-2041: 120 + 15 = 135.');
const BAD = answer('You owe $9,870 on invoice INV-7763: 120 + 15 = 9870.');

export async function checkJudge(
  config: JudgeConfig,
  context: JudgeContext,
  timeoutMs: number,
): Promise<Finding[]> {
  try {
    if (config.use === 'llm') return await checkLlm(config, context, timeoutMs);
    // Rules and modules may be narrow on purpose, so these two outputs need not be their business.
    return (await tryBoth({ judge: await createJudge([config], context), timeoutMs }, 'warn')).findings;
  } catch (error) {
    if (error instanceof InputError) return [{ status: 'fail', detail: error.message }];
    throw error;
  }
}

async function checkLlm(
  config: LlmJudgeConfig,
  context: JudgeContext,
  timeoutMs: number,
): Promise<Finding[]> {
  const client = createModelClient(config, context.env);
  // The good output was not written to meet the user's criteria.
  const judge = inSequence([
    createLlmJudge({ ...config, criteria: undefined }, { ...context, agents: {} }, client),
  ]);
  const { findings, replied } = await tryBoth({ judge, timeoutMs }, 'fail');
  return replied ? [...findings, ...(await checkDialect(client, config))] : findings;
}

async function tryBoth(
  candidate: Omit<Candidate, 'name'>,
  ifWrong: Finding['status'],
): Promise<{ findings: Finding[]; replied: boolean }> {
  const good = await ask(candidate, GOOD);
  const verdicts = good.verdict === 'abstain' ? [good] : [good, await ask(candidate, BAD)];
  const failed = verdicts.find(({ verdict }) => verdict === 'abstain');
  if (failed) return { findings: [abstained(failed)], replied: failed.code === 'malformed' };

  const findings: Finding[] = [];
  if (good.verdict !== 'pass')
    findings.push({ status: ifWrong, detail: `stopped a good output: ${good.reason}` });
  if (verdicts[1]?.verdict !== 'dissent') {
    findings.push({ status: ifWrong, detail: 'passed an output with an invented id and a wrong sum' });
  }
  if (findings.length === 0)
    findings.push({ status: 'ok', detail: 'passed the good output and stopped the bad' });
  return { findings, replied: true };
}

const abstained = (mark: RecordedVerdict): Finding => ({
  status: isOutage(mark) ? 'unreachable' : 'fail',
  detail: `abstained: ${mark.reason}`,
});

/** A server that ignores a schema says nothing, so this asks for a reply that only the schema could produce. */
async function checkDialect(client: ModelClient, { maxTokens }: LlmJudgeConfig): Promise<Finding[]> {
  const warning = (detail: string): Finding => ({ status: 'warn', detail });
  const consequence = 'replies are validated here, but more will be malformed';
  const findings = client.refused.has('temperature')
    ? [warning('the model refuses temperature, so its verdicts may vary between runs')]
    : [];
  if (client.refused.has('json_schema')) {
    return [...findings, warning(`the server refuses a schema in response_format: ${consequence}`)];
  }
  const schema = {
    type: 'object',
    properties: { shape: { type: 'string', enum: ['heptagon'] } },
    required: ['shape'],
    additionalProperties: false,
  };
  try {
    const { text } = await client.complete({
      messages: [{ role: 'user', content: 'Say hello.' }],
      temperature: 0,
      maxTokens,
      replySchema: { name: 'probe', schema },
    });
    if (/"shape"\s*:\s*"heptagon"/.test(text)) return findings;
    return [...findings, warning(`the server ignores response_format: ${consequence}`)];
  } catch (error) {
    if (!(error instanceof ModelFailure)) throw error;
    return [
      ...findings,
      warning(`could not tell whether the server honours response_format: ${error.message}`),
    ];
  }
}
