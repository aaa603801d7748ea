// Two hooks that load data when a component first appears. Give the component a key to load again.
import { useEffect, useState } from "preact/hooks";

export function useLoaded<T>(load: () => Promise<T>) {
  const [value, setValue] = useState<T>();
  const [error, setError] = useState<Error>();
  const reload = () => load().then(setValue, setError);
  useEffect(() => {
    reload();
  }, []);
  return { value, error, reload };
}

/** Takes the result of `millrace.pages`, and collects its items a page at a time. */
export function usePages<T>(open: () => AsyncIterator<{ items: T[]; next?: string }, void>) {
  const [pages] = useState(open);
  const [items, setItems] = useState<T[]>([]);
  const [state, setState] = useState<"loading" | "more" | "done" | Error>("loading");

  async function more() {
    setState("loading");
    try {
      const { value: page } = await pages.next();
      setItems((shown) => [...shown, ...(page?.items ?? [])]);
      setState(page?.next ? "more" : "done");
    } catch (error) {
      setState(error as Error);
    }
  }

  useEffect(() => {
    more();
  }, []);
  return { items, setItems, state, more };
}

export type Pages<T> = ReturnType<typeof usePages<T>>;
