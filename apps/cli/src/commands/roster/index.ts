import { type Command, Option } from 'commander';
import { clusterOption, example, jsonOption, wholeNumber } from '../../conventions.ts';

const HOUR_S = 3600;

export function rosterCommands(program: Command): void {
  const roster = program
    .command('roster')
    .description('show or change who is in a cluster, and its policy; each change begins a new epoch')
    .addHelpText('after', example('venire roster show', 'venire roster remove auditor-3'));
  const subcommand = (usage: string, description: string, ...examples: string[]): Command =>
    roster
      .command(usage)
      .description(description)
      .addOption(clusterOption())
      .addOption(jsonOption())
      .addHelpText('after', example(...examples.map((line) => `venire roster ${line}`)));
  const change = (usage: string, description: string, ...examples: string[]): Command =>
    subcommand(usage, description, ...examples)
      .option(
        '--drain <seconds>',
        'how long to wait for open proposals, which then expire',
        wholeNumber(0, HOUR_S),
        60,
      )
      .option(
        '--deadline <seconds>',
        'how long a key ceremony may take, beside the drain',
        wholeNumber(1, HOUR_S),
        120,
      )
      .option('--force', 'go on without a quorum of the present auditors')
      .option('--dry-run', 'print what would change, and sign nothing');
  const load = (): Promise<typeof import('./change.ts')> => import('./change.ts');

  subcommand('show', "show the roster, the agents' standings and the epochs so far", 'show --json').action(
    async (options) => (await import('./show.ts')).show(options),
  );
  change(
    'add <peers...>',
    "add auditors, agents or viewers: each a card's file, or on one machine a name",
    'add cards/auditor-8.json',
    'add reviewer --role agent',
  )
    .addOption(
      new Option('--role <role>', 'what a name is, if the configuration does not list it').choices([
        'auditor',
        'agent',
      ]),
    )
    .option('--config <file>', "where an agent's tier and edges are (default: venire.yaml if there is one)")
    .action(async (peers, options) => (await load()).add(peers, options));
  change('remove <names...>', 'remove peers by name, or viewers by key', 'remove auditor-3').action(
    async (names, options) => (await load()).remove(names, options),
  );
  change(
    'rekey <peers...>',
    "replace peers' keys: each a new card's file, or on one machine a name",
    'rekey auditor-3',
    'rekey cards/auditor-3.json',
  ).action(async (peers, options) => (await load()).rekey(peers, options));
  change('apply', 'take the policy, the tiers and the edges from the configuration', 'apply --dry-run')
    .option('--config <file>', 'the configuration', 'venire.yaml')
    .action(async (options) => (await load()).apply(options));
  change('reinstate <agents...>', "clear agents' suspension or probation", 'reinstate coder').action(
    async (agents, options) => (await load()).reinstate(agents, options),
  );
  change('renew', 'begin a new epoch on the same terms, which frees a restored auditor', 'renew').action(
    async (options) => (await load()).renew(options),
  );
}
