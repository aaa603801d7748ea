import { linkTo } from "../links";
import { usePages } from "../load";
import { List } from "../parts/basics";
import { Card } from "../parts/card";
import { Discover } from "../parts/discover";
import { millrace } from "../session";

export function Explore({ q }: { q: string }) {
  function search(event: SubmitEvent) {
    event.preventDefault();
    location.hash = linkTo.search(String(new FormData(event.target as HTMLFormElement).get("q")));
  }

  return (
    <>
      <header class="top">
        <h1>Explore</h1>
        <form class="search" onSubmit={search}>
          <input type="search" name="q" aria-label="Search posts" placeholder="otter OR heron -zoo" defaultValue={q} />
          <button type="submit" class="primary">
            Search
          </button>
        </form>
      </header>
      {q ? <Results q={q} /> : <Discover />}
    </>
  );
}

function Results({ q }: { q: string }) {
  const pages = usePages(() => millrace.pages("/v1/search", { q }));
  return (
    <List pages={pages} empty="No post matches that.">
      {(item) => <Card key={item.cursor} item={item} />}
    </List>
  );
}
