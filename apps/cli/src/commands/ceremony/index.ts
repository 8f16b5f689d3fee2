import { type Command, Option } from 'commander';
import { commandsOf, example, wholeNumber } from '../../conventions.ts';

const CONFIG_DEFAULT = '(default: venire.yaml if there is one)';

const deadlineOption = (what: string): Option =>
  new Option('--deadline <seconds>', `how long to wait for ${what}`)
    .argParser(wholeNumber(1, 86_400))
    .default(300);

export function ceremonyCommands(program: Command): void {
  const ceremony = program
    .command('ceremony')
    .description('set up a cluster across machines, with a pool key that no single host ever holds')
    .addHelpText('after', example('venire ceremony run cards/'));

  const command = commandsOf(ceremony);

  command(
    'operator',
    "make the operator's key if there is none, and print the public key",
    'venire ceremony operator > operator.txt',
  ).action(async (options) => (await import('./card.ts')).operator(options));

  command(
    'card',
    "make a peer's key and folder on this host, and print its public card",
    'venire ceremony card auditor-1 --operator operator.txt --address /dns4/a1.example.org/tcp/4001 > auditor-1.json',
  )
    .argument('<name>', "the peer's name")
    .option(
      '--operator <key-or-file>',
      'what "venire ceremony operator" printed (default: the operator of this folder)',
    )
    .addOption(
      new Option('--role <role>', 'its role (default: auditor)').choices(['auditor', 'agent', 'viewer']),
    )
    .option('--address <multiaddr>', 'where others dial it')
    .option(
      '--listen <multiaddr>',
      'where it listens (default: the address; for a DNS name, its port on every interface)',
    )
    .option('--config <file>', `where an auditor's judges come from ${CONFIG_DEFAULT}`)
    .action(async (name, options) => (await import('./card.ts')).card(name, options));

  command(
    'run',
    'have the auditors make the pool key, then sign and distribute the first roster',
    'venire ceremony run cards/',
  )
    .argument('<cards...>', 'cards, or folders of them')
    .option('--config <file>', `the agents, edges and policy ${CONFIG_DEFAULT}`)
    .addOption(deadlineOption('the auditors'))
    .action(async (cards, options) => (await import('./run.ts')).run(cards, options));

  command(
    'status',
    'show the latest ceremony; exits 0 if it is under way or has finished',
    'venire ceremony status',
  ).action(async (options) => (await import('./status.ts')).status(options));

  command(
    'abort',
    'end the ceremony that is under way, and have the auditors forget it',
    'venire ceremony abort',
  ).action(async (options) => (await import('./status.ts')).abort(options));

  command(
    'join',
    "wait for a roster with this host's keys, and install it",
    'venire ceremony join --via /dns4/a1.example.org/tcp/4001',
  )
    .option('--via <multiaddr>', "any auditor's address (default: take the roster from a peer on this host)")
    .option('--config <file>', `the configuration of this host's gateway, if it has one ${CONFIG_DEFAULT}`)
    .addOption(deadlineOption('the roster'))
    .action(async (options) => (await import('./run.ts')).join(options));
}
