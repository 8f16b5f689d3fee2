import type { Command } from 'commander';
import { example, jsonOption } from '../../conventions.ts';

export function demoCommands(program: Command): void {
  program
    .command('demo')
    .description('attack a finance workflow twice: undefended, then with 7 auditors of which 2 collude')
    .option('--out <dir>', "where to leave the run's report, log and certificates (default: .venire-demo)")
    .option('--watch', 'then keep the cluster running with the dashboard, and send it more orders')
    .option('--model <name>', 'a chat model for the specialists (default: they are programs)')
    .option('--base-url <url>', "the model's OpenAI-compatible server")
    .option('--api-key-env <name>', 'the environment variable that holds its key')
    .addOption(jsonOption())
    .addHelpText(
      'after',
      example(
        'venire demo',
        'venire demo --watch',
        'venire demo --model qwen2.5 --base-url http://127.0.0.1:8080/v1',
      ),
    )
    .action(async (options) => (await import('./demo.ts')).demo(options));

  program
    .command('demo-peer <home> [endpoint]', { hidden: true })
    .action(async (home, endpoint) => (await import('./peer.ts')).demoPeer(home, endpoint));
}
