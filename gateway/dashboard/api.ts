import { useEffect, useState } from "preact/hooks";

const REFRESH_MS = 10_000;

export const SIGNED_OUT = "insula-signed-out";

export interface Loaded<Data> {
  data?: Data;
  problem?: string;
}

export const UNREACHABLE = "The gateway does not answer.";

/** Keeps one API answer fresh. Old data stays on show while a refresh fails, with the problem beside it. */
export function useApi<Data>(path: string): Loaded<Data> {
  const [loaded, setLoaded] = useState<Loaded<Data> & { path?: string }>({});
  useEffect(() => {
    const leaving = new AbortController();
    const fail = (problem: string) =>
      setLoaded((old) => ({ data: old.path === path ? old.data : undefined, path, problem }));
    async function load() {
      try {
        const response = await fetch(`/api${path}`, { signal: leaving.signal });
        const answer = await response.json();
        if (response.ok) setLoaded({ data: answer, path });
        else if (response.status === 401) dispatchEvent(new Event(SIGNED_OUT));
        else fail(answer.message);
      } catch {
        if (!leaving.signal.aborted) fail(`${UNREACHABLE} What is shown may be out of date.`);
      }
    }
    load();
    const timer = setInterval(() => document.hidden || load(), REFRESH_MS);
    return () => {
      leaving.abort();
      clearInterval(timer);
    };
  }, [path]);
  return loaded;
}

export const personPath = (id: string) => `/people/${encodeURIComponent(id)}`;
