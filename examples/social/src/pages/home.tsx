import type { PostItem } from "millrace";
import { useState } from "preact/hooks";
import { useLive } from "../live";
import { usePages } from "../load";
import { List } from "../parts/basics";
import { Card, contextOf } from "../parts/card";
import { Composer } from "../parts/composer";
import { me, millrace } from "../session";

export function Home({ ranked }: { ranked: boolean }) {
  const rank = ranked ? "top" : undefined;
  const pages = usePages<PostItem>(() => millrace.pages("/v1/users/{user}/timeline", { user: me, rank }));
  // New posts wait behind a button, so that the page does not move under the reader.
  const [arrived, setArrived] = useState<PostItem[]>([]);
  const unseen = without(arrived, pages.items);
  useLive((event) => {
    if (event.type === "item") {
      setArrived((old) => [event.item, ...without(old, [event.item])].slice(0, 200));
    } else if (event.type === "delete") {
      setArrived((old) => old.filter((item) => item.post.id !== event.id));
    }
  });
  const show = (items: PostItem[]) => pages.setItems((old) => [...items, ...without(old, items)]);

  return (
    <>
      <header class="top">
        <h1>Home</h1>
        <nav class="tabs" aria-label="Order">
          <a href="#/" aria-current={ranked && "page"}>
            Top
          </a>
          <a href="#/latest" aria-current={!ranked && "page"}>
            Latest
          </a>
        </nav>
      </header>
      <Composer onPosted={(item) => show([item])} />
      {unseen.length > 0 && (
        <button type="button" class="primary arrived" onClick={() => show(unseen)}>
          Show {unseen.length} new
        </button>
      )}
      <List pages={pages} empty="Nothing here yet. Write a post, or find people to follow in Explore.">
        {(item) => <Card key={item.post.id} item={item} context={contextOf(item)} />}
      </List>
    </>
  );
}

function without(items: PostItem[], others: PostItem[]): PostItem[] {
  const ids = new Set(others.map((item) => item.post.id));
  return items.filter((item) => !ids.has(item.post.id));
}
