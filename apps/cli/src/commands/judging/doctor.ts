import { existsSync } from 'node:fs';
import { openCluster } from '@venire/admin';
import type { Config } from '@venire/config';
import { checkJudge } from '@venire/eval';
import type { JudgeConfig, JudgeContext } from '@venire/judges';
import { judgingAt, type MemberDir } from '@venire/node';
import type { Stage } from '@venire/protocol';
import { DEFAULT_CLUSTER, EXIT } from '../../conventions.ts';
import { startProgress } from '../../progress.ts';
import { paint, print, printable, printJson, type Style } from '../../terminal.ts';
import { type Check, checkCluster, checkPorts } from './doctor-cluster.ts';
import { configAt, contextOf, nameOf, timeoutOf } from './judge-panel.ts';

interface DoctorOptions {
  config?: string;
  cluster?: string;
  json?: boolean;
}

/** One judge of one auditor's chain. Each is tried alone, or a rule ahead of a model would hide its faults. */
interface Post {
  auditor: string;
  judge: JudgeConfig;
  context: JudgeContext;
  timeoutMs: number;
}

const STAGES: Stage[] = ['sentry', 'pool'];
const STYLES: Record<Check['status'], Style> = {
  ok: 'green',
  warn: 'yellow',
  fail: 'red',
  unreachable: 'red',
};

export async function doctor(options: DoctorOptions): Promise<void> {
  const checks = await examine(options);
  const has = (status: Check['status']): boolean => checks.some((check) => check.status === status);
  const exit = has('unreachable') ? EXIT.unreachable : has('fail') ? EXIT.no : EXIT.ok;
  process.exitCode = exit;
  if (options.json) {
    printJson({ ok: exit === EXIT.ok, checks });
    return;
  }
  for (const { status, check, detail } of checks) {
    print(`${paint(STYLES[status], status.padEnd(11))}  ${printable(`${check}: ${detail}`)}`);
  }
}

async function examine(options: DoctorOptions): Promise<Check[]> {
  const dir = options.cluster ?? (existsSync(DEFAULT_CLUSTER) ? DEFAULT_CLUSTER : undefined);
  if (dir === undefined) {
    const config = configAt(options.config);
    const detail = `there is no cluster in ${DEFAULT_CLUSTER} to check: "venire init" makes one`;
    return [
      ...(await checkJudges(postsOfConfig(config))),
      ...(await checkFirstPorts(config)),
      { check: 'keys and peers', status: 'warn', detail },
    ];
  }
  const config = options.config === undefined ? undefined : configAt(options.config);
  const { checks, homes } = await checkCluster(await openCluster(dir));
  return [...(await checkJudges(config ? postsOfConfig(config) : homes.flatMap(postsOfHome))), ...checks];
}

async function checkFirstPorts({ auditors, firstPort }: Config): Promise<Check[]> {
  if (firstPort === undefined) return [];
  return checkPorts(auditors.map(({ name }, index) => ({ name, port: firstPort + index })));
}

function postsOfConfig(config: Config): Post[] {
  return config.auditors.flatMap(({ name, judges }) =>
    STAGES.flatMap((stage) => {
      const post = {
        auditor: name,
        context: contextOf(config, stage),
        timeoutMs: timeoutOf(config.policy, stage),
      };
      return judges[stage].map((judge) => ({ ...post, judge }));
    }),
  );
}

function postsOfHome(home: MemberDir): Post[] {
  if (!home.settings.judging) return [];
  const { self, roster } = home;
  const judging = judgingAt(home);
  const { baseDir, agents, forbid } = judging;
  return STAGES.flatMap((stage) => {
    const context = { stage, baseDir, agents, forbid, env: process.env };
    const post = { auditor: self.name, context, timeoutMs: timeoutOf(roster.policy, stage) };
    return judging[stage].map((judge) => ({ ...post, judge }));
  });
}

/** One at a time, so that a small server is not failed for a queue of our making. */
async function checkJudges(posts: Post[]): Promise<Check[]> {
  const distinct = new Map<string, Post & { auditors: Set<string> }>();
  for (const post of posts) {
    const key = JSON.stringify([post.judge, post.context.stage, post.context.baseDir]);
    distinct.set(key, {
      ...post,
      auditors: (distinct.get(key)?.auditors ?? new Set<string>()).add(post.auditor),
    });
  }
  const everyone = new Set(posts.map(({ auditor }) => auditor)).size;
  const checks: Check[] = [];
  const progress = startProgress('judges');
  try {
    for (const [done, { judge, context, timeoutMs, auditors }] of [...distinct.values()].entries()) {
      progress.update(done, distinct.size);
      const whose = auditors.size === everyone ? '' : ` of ${[...auditors].join(', ')}`;
      const check = `${context.stage} judge ${nameOf(judge)}${whose}`;
      checks.push(...(await checkJudge(judge, context, timeoutMs)).map((finding) => ({ check, ...finding })));
    }
  } finally {
    progress.stop();
  }
  return checks;
}
