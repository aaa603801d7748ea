import type { Author } from "millrace";
import type { ComponentChildren } from "preact";
import { linkTo } from "../links";
import type { Pages } from "../load";

const icons = {
  home: "M4 11l8-7 8 7v9h-5v-6H9v6H4z",
  search: "M11 4a7 7 0 100 14 7 7 0 000-14zM16 16l5 5",
  bell: "M6 16v-5a6 6 0 0112 0v5l2 2H4zM10 21h4",
  user: "M12 4a4 4 0 100 8 4 4 0 000-8zM4 21c0-7 16-7 16 0",
  reply: "M4 5h16v11h-8l-5 4v-4H4z",
  repost: "M5 11V7h13l-3-3M19 13v4H6l3 3",
  like: "M12 20C2 13 2 5 8 5c2 0 3 1 4 3 1-2 2-3 4-3 6 0 6 8-4 15z",
  bin: "M5 7h14M9 7V4h6v3M7 7l1 13h8l1-13",
  lock: "M6 11h12v9H6zM8 11V8a4 4 0 018 0v3",
};

export type IconName = keyof typeof icons;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={icons[name]} />
    </svg>
  );
}

export const nameOf = (user: Author) => user.name || user.handle || user.id;

export function Avatar({ user }: { user: Author }) {
  return (
    <span class="avatar" aria-hidden="true">
      {user.avatar_url ? <img src={user.avatar_url} alt="" loading="lazy" /> : [...nameOf(user)][0]}
    </span>
  );
}

export function Name({ user }: { user: Author }) {
  return (
    <a class="name" href={linkTo.user(user.id)}>
      <bdi>{nameOf(user)}</bdi> <span class="muted">@{user.handle ?? user.id}</span>
    </a>
  );
}

export function Ago({ time }: { time: string }) {
  const minutes = Math.floor((Date.now() - Date.parse(time)) / 60_000);
  let text = new Date(time).toLocaleDateString(undefined, { month: "short", day: "numeric" });
  if (minutes < 1) {
    text = "now";
  } else if (minutes < 60) {
    text = `${minutes}m`;
  } else if (minutes < 24 * 60) {
    text = `${Math.floor(minutes / 60)}h`;
  }
  return <time dateTime={time}>{text}</time>;
}

export function Waiting({ error }: { error?: Error | undefined }) {
  return <p class="note">{error ? error.message : "Loading…"}</p>;
}

interface ListProps<T> {
  pages: Pages<T>;
  empty: string;
  children: (item: T) => ComponentChildren;
}

export function List<T>({ pages: { items, state, more }, empty, children }: ListProps<T>) {
  const loading = state === "loading";
  return (
    <>
      {items.map(children)}
      {state === "done" && items.length === 0 && <p class="note">{empty}</p>}
      {state instanceof Error && <Waiting error={state} />}
      {(loading || state === "more") && (
        <button type="button" class="wide" aria-disabled={loading} onClick={loading ? undefined : more}>
          {loading ? "Loading…" : "Show more"}
        </button>
      )}
    </>
  );
}
