import type { NotificationItem } from "millrace";
import { useEffect } from "preact/hooks";
import { linkTo } from "../links";
import { useLive } from "../live";
import { usePages } from "../load";
import { Ago, Avatar, List, nameOf } from "../parts/basics";
import { me, millrace } from "../session";

const verbs: Record<NotificationItem["type"], string> = {
  reaction: "liked your post",
  repost: "reposted your post",
  reply: "replied to you",
  quote: "quoted your post",
  mention: "mentioned you",
  follow: "followed you",
  follow_request: "asked to follow you",
  follow_accepted: "accepted your request",
};

export function Notifications() {
  const pages = usePages(() => millrace.pages("/v1/users/{user}/notifications", { user: me }));
  const remove = (id: string) => pages.setItems((old) => old.filter((other) => other.id !== id));
  useLive((event) => {
    if (event.type === "notification") {
      remove(event.notification.id);
      pages.setItems((old) => [event.notification, ...old]);
    } else if (event.type === "notification_removed") {
      remove(event.id);
    }
  });

  // Only what has been shown is marked as read. What comes a moment later stays unread.
  const cursor = pages.items[0]?.cursor;
  useEffect(() => {
    if (cursor) {
      millrace.post("/v1/users/{user}/notifications/read", { user: me, body: { cursor } });
    }
  }, [cursor]);

  return (
    <>
      <header class="top">
        <h1>Notifications</h1>
      </header>
      <List pages={pages} empty="Likes, replies and follows will be listed here.">
        {(item) => <Row key={item.id} notification={item} onAnswered={() => remove(item.id)} />}
      </List>
    </>
  );
}

function Row({ notification, onAnswered }: { notification: NotificationItem; onAnswered: () => void }) {
  const { type, actors, actor_count, post, read, created_at } = notification;
  const [actor] = actors;
  if (!actor) {
    return null;
  }
  const others = actor_count - 1;
  const answer = (method: "put" | "delete") => () =>
    millrace.response(method, "/v1/users/{user}/requests/{id}", { user: me, id: actor.id }).then(onAnswered);
  return (
    <article class={read ? "row" : "row unread"}>
      <Avatar user={actor} />
      <div>
        <header>
          <span>
            <a class="name" href={linkTo.user(actor.id)}>
              <bdi>{nameOf(actor)}</bdi>
            </a>
            {others > 0 && ` and ${others} ${others === 1 ? "other" : "others"}`} {verbs[type]}
          </span>
          <span class="muted">
            <Ago time={created_at} />
          </span>
        </header>
        {post && (
          <a class="text muted" dir="auto" href={linkTo.post(post.id)}>
            {post.content_warning || post.text}
          </a>
        )}
        {type === "follow_request" && (
          <p class="buttons">
            <button type="button" class="primary" onClick={answer("put")}>
              Approve
            </button>
            <button type="button" class="outlined" onClick={answer("delete")}>
              Reject
            </button>
          </p>
        )}
      </div>
    </article>
  );
}
