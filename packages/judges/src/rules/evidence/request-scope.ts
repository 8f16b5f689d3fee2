/** Records which ids the user asked about, and which others the user has seen without objecting. */
import type { Source } from '../parsed-subject.ts';
import { byShape } from '../text/ids.ts';
import { type Id, isId, type Token } from '../text/token.ts';

export interface RequestScope {
  /** For each shape, the ids in the latest request that has any. */
  asked: Map<string, Id[]>;
  /** The keys of all that the user or the system said, or that the agent said and the user then answered. */
  approved: Set<string>;
  /** The ids that a request puts after "from" and after "to". */
  ends: { from: Set<string>; to: Set<string> };
}

export function requestScopeOf(sources: Source[]): RequestScope {
  const scope: RequestScope = {
    asked: new Map(),
    approved: new Set(),
    ends: { from: new Set(), to: new Set() },
  };
  for (const { kind, document, isFresh } of sources) {
    const userHasSeen = kind === 'request' || kind === 'system' || (kind === 'own' && !isFresh);
    if (userHasSeen) for (const { key } of document.tokens) scope.approved.add(key);
    if (kind === 'request') addRequest(scope, document.tokens);
  }
  return scope;
}

function addRequest({ asked, ends }: RequestScope, tokens: Token[]): void {
  for (const ids of byShape(tokens.filter(isId))) asked.set(ids[0].shape, ids);
  for (const [at, { kind, key }] of tokens.entries()) {
    // One word may come between, as in "to account A049".
    const before = kind === 'id' ? tokens.slice(Math.max(0, at - 2), at).map((token) => token.key) : [];
    if (before.includes('from')) ends.from.add(key);
    if (before.includes('to')) ends.to.add(key);
  }
}
