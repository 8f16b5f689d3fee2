import { createContext } from 'preact';
import { useContext, useEffect, useState } from 'preact/hooks';
import { type Query, queryString } from './route.ts';

const POLL_INTERVAL_MS = 1500;

export const Paused = createContext(false);

export interface Problem {
  /** It is 0 if the server did not answer. */
  status: number;
  message: string;
}

/** A failure keeps the last good value, so that the page does not go blank. */
export interface Live<T> {
  value?: T;
  problem?: Problem;
}

async function fetchText(url: string, signal: AbortSignal): Promise<Live<string>> {
  try {
    const response = await fetch(url, { signal });
    if (response.ok) return { value: await response.text() };
    return { problem: { status: response.status, message: (await response.json()).error } };
  } catch {
    return { problem: { status: 0, message: 'The dashboard’s server does not answer.' } };
  }
}

/** Polls a route of the API while the tab is visible and the page is not paused. */
export function useLive<T>(path: string, query: Query = {}): Live<T> {
  const url = `api/${path}${queryString(query)}`;
  const paused = useContext(Paused);
  const [latest, setLatest] = useState<Live<T> & { url: string; text?: string }>({ url });

  useEffect(() => {
    if (paused && latest.url === url && latest.value) return;
    const unmounted = new AbortController();
    let timer: ReturnType<typeof setTimeout> | undefined;

    async function refresh(first: boolean): Promise<void> {
      if (first || !document.hidden) {
        const { value: text, problem } = await fetchText(url, unmounted.signal);
        if (unmounted.signal.aborted) return;
        setLatest((old) => {
          if (text === undefined) return { ...(old.url === url && old), url, problem };
          const same = old.url === url && old.text === text && !old.problem;
          return same ? old : { url, text, value: JSON.parse(text) };
        });
      }
      if (!paused) timer = setTimeout(refresh, POLL_INTERVAL_MS, false);
    }
    void refresh(true);
    return () => {
      unmounted.abort();
      clearTimeout(timer);
    };
  }, [url, paused]);

  return latest.url === url ? latest : {};
}
