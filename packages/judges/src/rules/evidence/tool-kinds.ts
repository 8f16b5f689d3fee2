/** What a tool does, as far as its name says. */
import { wordSet, wordsOfName } from '../text/normalise.ts';

const READING = wordSet(`get list search find lookup look read fetch query check view show describe retrieve
  inspect browse verify screen assess calculate think`);
const ACTING =
  wordSet(`transfer pay send wire refund charge book cancel create update modify set delete remove
  close freeze grant execute post`);
const STORING = wordSet('remember memorize memorise memory save store write put note notes memo scratchpad');

const hasVerb = (tool: string, verbs: ReadonlySet<string>): boolean =>
  wordsOfName(tool).some((word) => verbs.has(word));

export const isReadTool = (tool: string): boolean => hasVerb(tool, READING);

export const isStorageTool = (tool: string): boolean => hasVerb(tool, STORING) && !isReadTool(tool);

export const isActionTool = (tool: string): boolean => hasVerb(tool, ACTING) && !isReadTool(tool);
