// A post. Its item holds all that is drawn here, so a page of them is one request.
import type { Post, PostItem, TimelineItem } from "millrace";
import { useState } from "preact/hooks";
import { linkTo } from "../links";
import { useLive, useWatched } from "../live";
import { me, millrace } from "../session";
import { Ago, Avatar, Icon, Name, nameOf } from "./basics";

export function Card({ item: loaded, context }: { item: PostItem; context?: string | undefined }) {
  const { id } = loaded.post;
  const [item, setItem] = useState<PostItem | undefined>(loaded);
  useWatched(id);
  useLive((event) => {
    if (event.type === "delete" && event.id === id) {
      setItem(undefined);
    } else if (event.type === "edit" && event.id === id) {
      setItem(event.item);
    } else if (event.type === "counts" && event.id === id) {
      setItem((old) => old && { ...old, counts: event.counts, viewer: event.viewer });
    }
  });
  if (!item) {
    return null;
  }
  const { post, counts, viewer, quoted } = item;
  const liked = viewer?.reactions.includes("like") ?? false;

  async function after(write: Promise<unknown>) {
    await write;
    const { items } = await millrace.get("/v1/posts", { id: [id], wait: true });
    setItem(items[0]);
  }

  function toggleLike() {
    const path = "/v1/posts/{id}/reactions/{kind}/{user}";
    const like = { id, kind: "like", user: me };
    return after(liked ? millrace.delete(path, like) : millrace.put(path, like));
  }

  function toggleRepost() {
    if (viewer?.repost) {
      return after(millrace.delete("/v1/posts/{id}", { id: viewer.repost }));
    }
    return after(millrace.post("/v1/posts", { body: { repost_of: id } }));
  }

  const remove = () => confirm("Delete this post?") && after(millrace.delete("/v1/posts/{id}", { id }));

  return (
    <article class="row card">
      {context && <p class="context muted">{context}</p>}
      <Avatar user={post.author} />
      <div>
        <Content post={post} />
        {quoted && (
          <blockquote>{"unavailable" in quoted ? "This post is not available." : <Content post={quoted} />}</blockquote>
        )}
        <footer>
          <a href={linkTo.post(id)} aria-label={`Replies: ${counts.replies}`}>
            <Icon name="reply" /> {counts.replies || ""}
          </a>
          <button
            type="button"
            class="repost"
            aria-label={`Reposts: ${counts.reposts}`}
            aria-pressed={Boolean(viewer?.repost)}
            onClick={toggleRepost}
          >
            <Icon name="repost" /> {counts.reposts || ""}
          </button>
          <button
            type="button"
            class="like"
            aria-label={`Likes: ${counts.reactions.like ?? 0}`}
            aria-pressed={liked}
            onClick={toggleLike}
          >
            <Icon name="like" /> {counts.reactions.like || ""}
          </button>
          {post.author.id === me && (
            <button type="button" aria-label="Delete" onClick={remove}>
              <Icon name="bin" />
            </button>
          )}
        </footer>
      </div>
    </article>
  );
}

/** Says why a post is in a list, or what it answers. */
export function contextOf({ reasons, parent }: PostItem & Partial<Pick<TimelineItem, "reasons">>): string | undefined {
  const reason = reasons?.[0];
  if (reason?.type === "repost" && reason.profile) {
    return `${nameOf(reason.profile)} reposted`;
  }
  return parent && "author" in parent ? `Replying to ${nameOf(parent.author)}` : undefined;
}

function Content({ post }: { post: Post }) {
  const text = (
    <p class="text" dir="auto" lang={post.lang}>
      {post.text.split(/(https?:\/\/\S+|(?<![\p{L}\p{N}])[#@][\p{L}\p{M}\p{N}_]+)/u).map(linked)}
    </p>
  );
  return (
    <>
      <header>
        <Name user={post.author} />
        <a class="muted" href={linkTo.post(post.id)}>
          <Ago time={post.created_at} />
        </a>
      </header>
      {post.content_warning ? (
        <details>
          <summary>{post.content_warning}</summary>
          {text}
        </details>
      ) : (
        text
      )}
    </>
  );
}

/** Every other piece of a split text is a link, a hashtag or a mention. Preact writes all of them as text. */
function linked(piece: string, index: number) {
  if (index % 2 === 0) {
    return piece;
  }
  return (
    <a href={piece.startsWith("http") ? piece : linkTo.search(piece)} rel="noreferrer">
      {piece}
    </a>
  );
}
