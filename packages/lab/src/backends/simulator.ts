/** The real cores and real judges, on the simulator's network and with its stand-in signatures. */
import type { AuditorConfig, Config } from '@venire/config';
import { createJudge, inSequence, type Judge } from '@venire/judges';
import type { Judges } from '@venire/node';
import type { JudgeRequest, Opinion, Stage } from '@venire/protocol';
import { generateCluster, PASS, Random, World } from '@venire/sim';
import { hostTools } from '@venire/workflow';
import { type Backend, type BackendOptions, count, noUsage, postIn } from './backend.ts';
import { Driver, MAX_MESSAGE_MS } from './driver.ts';
import { SimulatedTransport } from './simulated-transport.ts';

export async function simulatorBackend(options: BackendOptions): Promise<Backend> {
  const { config, tools = [], colluders = 0, seed = 0 } = options;
  const random = new Random(seed);
  const benches = await Promise.all(config.auditors.map((one) => options.judges ?? judgesOf(config, one)));
  const usage = noUsage();
  const posts = new Map<string, SimulatedTransport>();
  const close = async (reason?: unknown): Promise<void> => {
    for (const post of posts.values()) await post.close(reason);
  };

  async function opinionOf(auditor: number, request: JudgeRequest): Promise<Opinion> {
    const judge = benches[auditor]?.[request.stage];
    if (!judge || auditor < colluders) return PASS;
    const opinion = await consult(judge, request);
    count(usage, request.stage, opinion);
    return opinion;
  }

  const agents = config.agents.map(({ name, tier, demands, hosts, requester }) => [
    name,
    { tier, demands, hosts, requester },
  ]);
  const { edges, policy } = config;
  const casting = { auditors: benches.length, agents: Object.fromEntries(agents), edges, policy };
  const world: World = new World(generateCluster(casting, random.fork('keys')), random, {
    trustHonest: true,
    route: () => [random.between(1, MAX_MESSAGE_MS)],
    judge(auditor, request) {
      driver.hear(auditor, request, () => opinionOf(auditor, request));
      return undefined;
    },
  });
  const driver = new Driver(world, {
    event: (member, event) => postIn(posts, world.roster.member(member).name).onEvent(event),
    failed: close,
  });
  for (const { name } of config.agents) {
    const handler = hostTools(
      tools.filter(({ host }) => host === name),
      () => postIn(posts, name),
    );
    posts.set(name, new SimulatedTransport(world.peer(name), driver, random.fork(`salt/${name}`), handler));
  }
  world.start();
  world.clock.runFor(10 * MAX_MESSAGE_MS);

  return {
    kind: 'simulator',
    rules: config,
    transport: (agent) => postIn(posts, agent),
    async usage() {
      await driver.finish();
      await new Promise(setImmediate);
      return structuredClone(usage);
    },
    close: () => close(),
  };
}

async function judgesOf({ agents, baseDir, forbid }: Config, { judges }: AuditorConfig): Promise<Judges> {
  const context = {
    baseDir,
    forbid,
    agents: Object.fromEntries(agents.map((one) => [one.name, one])),
    env: process.env,
  };
  const judgeFor = (stage: Stage): Promise<Judge> => createJudge(judges[stage], { ...context, stage });
  return { sentry: await judgeFor('sentry'), pool: await judgeFor('pool') };
}

/** A judge's time-out is in real time. Whatever goes wrong is an abstention, as in a real peer. */
async function consult(judge: Judge, { subject, timeoutMs }: JudgeRequest): Promise<Opinion> {
  const expiry = new AbortController();
  const timer = setTimeout(() => expiry.abort(), timeoutMs);
  const opinion = await inSequence([judge])(subject, expiry.signal);
  clearTimeout(timer);
  return opinion;
}
