import type { PostItem, ThreadPage } from "millrace";
import { useState } from "preact/hooks";
import { useLoaded } from "../load";
import { Waiting } from "../parts/basics";
import { Card } from "../parts/card";
import { Composer } from "../parts/composer";
import { millrace } from "../session";

export function Thread({ id }: { id: string }) {
  const { value: thread, error } = useLoaded(() => millrace.get("/v1/posts/{id}/thread", { id, order: "top" }));
  const [written, setWritten] = useState<PostItem[]>([]);
  return (
    <>
      <header class="top">
        <h1>Thread</h1>
      </header>
      {thread ? (
        <>
          {thread.ancestors.map((item) => (
            <CardOrGap key={item.post.id} item={item} />
          ))}
          <div class="focused">
            <CardOrGap item={thread.item} />
          </div>
          <Composer replyTo={id} onPosted={(item) => setWritten([item, ...written])} />
          {written.map((item) => (
            <Card key={item.post.id} item={item} />
          ))}
          <Replies id={id} first={thread} />
        </>
      ) : (
        <Waiting error={error} />
      )}
    </>
  );
}

/** Each reply comes with the first of its own, and a `next` if there are more. */
function Replies({ id, first }: { id: string; first: Pick<ThreadPage, "replies" | "next"> }) {
  const [{ replies, next }, setShown] = useState(first);

  async function more() {
    const page = await millrace.get("/v1/posts/{id}/thread", { id, order: "top", cursor: next });
    setShown({ replies: [...replies, ...page.replies], next: page.next });
  }

  return (
    <>
      {replies.map((reply) => (
        <div key={reply.post.id}>
          <CardOrGap item={reply} />
          <div class="nested">
            <Replies id={reply.post.id} first={reply} />
          </div>
        </div>
      ))}
      {next && (
        <button type="button" class="wide" onClick={more}>
          Show more replies
        </button>
      )}
    </>
  );
}

/** A post that has gone leaves a gap, so that its replies keep their place. */
function CardOrGap({ item }: { item: ThreadPage["item"] }) {
  const { post } = item;
  return "unavailable" in post ? <p class="note">This post is not available.</p> : <Card item={{ ...item, post }} />;
}
