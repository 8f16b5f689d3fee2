import { createContext } from 'preact';
import { useContext, useEffect, useState } from 'preact/hooks';
import { type Query, queryString } from './route.ts';

const EVERY_MS = 1500;

export const Paused = createContext(false);

export interface Problem {
  /** 0 if the server did not answer. */
  status: number;
  message: string;
}

/** A failure keeps the last good value, so that the page does not go blank. */
export interface Live<T> {
  value?: T;
  problem?: Problem;
}

async function ask(url: string, signal: AbortSignal): Promise<Live<string>> {
  try {
    const response = await fetch(url, { signal });
    if (response.ok) return { value: await response.text() };
    return { problem: { status: response.status, message: (await response.json()).error } };
  } catch {
    return { problem: { status: 0, message: 'The dashboard’s server does not answer.' } };
  }
}

/** Asks again a moment after each answer, while the tab is in sight and not paused. */
export function useLive<T>(path: string, query: Query = {}): Live<T> {
  const url = `api/${path}${queryString(query)}`;
  const paused = useContext(Paused);
  const [held, hold] = useState<Live<T> & { url: string; text?: string }>({ url });

  useEffect(() => {
    if (paused && held.url === url && held.value) return;
    const leaving = new AbortController();
    let timer: number | undefined;

    async function refresh(first: boolean): Promise<void> {
      if (first || !document.hidden) {
        const { value: text, problem } = await ask(url, leaving.signal);
        if (leaving.signal.aborted) return;
        hold((old) => {
          if (text === undefined) return { ...(old.url === url && old), url, problem };
          const same = old.url === url && old.text === text && !old.problem;
          return same ? old : { url, text, value: JSON.parse(text) };
        });
      }
      if (!paused) timer = setTimeout(refresh, EVERY_MS, false);
    }
    void refresh(true);
    return () => {
      leaving.abort();
      clearTimeout(timer);
    };
  }, [url, paused]);

  return held.url === url ? held : {};
}
