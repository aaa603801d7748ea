// One connection keeps the whole screen current. The client resumes it by itself after a break.
import type { EventOf } from "millrace";
import { useEffect, useRef } from "preact/hooks";
import { me, millrace } from "./session";

type LiveEvent = EventOf<"/v1/users/{user}/events">;

const listeners = new Set<(event: LiveEvent) => void>();
/** The posts on the screen, whose counts, edits and deletes we want to hear of. A post may be there twice. */
const watched: string[] = [];
let connection = new AbortController();
let cursor: string | undefined;
let timer: ReturnType<typeof setTimeout> | undefined;

/** Connects, or connects again from the same place to watch other posts. */
export async function listen(): Promise<void> {
  connection.abort();
  connection = new AbortController();
  const { signal } = connection;
  const post = watched.slice(-200);
  try {
    for await (const event of millrace.events("/v1/users/{user}/events", { user: me, cursor, post, signal })) {
      cursor = event.cursor;
      for (const listener of listeners) {
        listener(event);
      }
    }
  } catch (error) {
    if (!signal.aborted) {
      throw error;
    }
  }
}

/** Calls a function with each event, for as long as its component is shown. */
export function useLive(handle: (event: LiveEvent) => void): void {
  const latest = useRef(handle);
  latest.current = handle;
  useEffect(() => {
    const listener = (event: LiveEvent) => latest.current(event);
    listeners.add(listener);
    return () => listeners.delete(listener);
  }, []);
}

export function useWatched(id: string): void {
  useEffect(() => {
    watched.push(id);
    clearTimeout(timer);
    timer = setTimeout(listen); // once for all the posts of a page
    return () => watched.splice(watched.indexOf(id), 1);
  }, [id]);
}
