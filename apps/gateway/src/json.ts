/** Whether JSON text nests more than `limit` deep. Past a few thousand levels, whatever walks it would overflow the stack. */
export function nestsDeeperThan(limit: number, json: string): boolean {
  let depth = 0;
  let inString = false;
  for (let at = 0; at < json.length; at++) {
    const char = json[at];
    if (char === '\\') at++;
    else if (char === '"') inString = !inString;
    else if (inString) continue;
    else if (char === ']' || char === '}') depth--;
    else if ((char === '[' || char === '{') && ++depth > limit) return true;
  }
  return false;
}

export const MAX_REQUEST_DEPTH = 256;
