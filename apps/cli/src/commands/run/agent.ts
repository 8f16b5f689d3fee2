import { basename } from 'node:path';
import { messageOf } from '@venire/protocol';
import { loadWorkflow, runWorker } from '@venire/workflow';
import { EXIT } from '../../conventions.ts';
import { shutDown } from '../../shutdown.ts';
import { warn } from '../../terminal.ts';
import { serve } from '../cluster/node.ts';

export async function runAgent(home: string, file: string, run: string): Promise<void> {
  // The user's code runs here, and the parent reports only a line of this form.
  process.on('uncaughtException', (error) => {
    warn(`${error?.stack}\nvenire: ${basename(home)} has crashed: ${messageOf(error)}`);
    shutDown(EXIT.unreachable);
  });
  await serve(loadWorkflow(file).then((workflow) => runWorker(workflow, home, run)));
}
