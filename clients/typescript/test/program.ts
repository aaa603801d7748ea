// A user's program. It must compile under --strict against the packed package, with no cast and no check for null.
import { Millrace, MillraceError, type Post } from "millrace";
import { verifyWebhook } from "millrace/webhooks";

export async function run(url: string, key: string): Promise<string[]> {
  const said: string[] = [];
  const millrace = new Millrace({ url, key });
  await millrace.put("/v1/streams/{name}", { name: "wildlife" });
  await millrace.post("/v1/streams/{name}/rules", {
    name: "wildlife",
    body: { add: [{ id: "otters", value: "otter*" }] },
  });
  await millrace.put("/v1/users/{user}/following/users/{id}", { user: "ada", id: "bob" });

  const post: Post = await millrace.post("/v1/posts", { body: { author: "bob", text: "An otter", title: "Seen" } });
  await millrace.patch("/v1/posts/{id}", { id: post.id, body: { text: "Two otters", title: null } });
  await millrace.put("/v1/posts/{id}/reactions/{kind}/{user}", { id: post.id, kind: "like", user: "ada" });

  for await (const item of millrace.items("/v1/users/{user}/timeline", { user: "ada", wait: true })) {
    const reasons: ("author" | "repost" | "feed" | "mention")[] = item.reasons.map((reason) => reason.type);
    said.push(`${item.post.author.id}: ${item.post.text} (${item.counts.reactions.like} like, via ${reasons})`);
  }
  const past = { name: "wildlife", cursor: "start", follow: false };
  for await (const event of millrace.events("/v1/streams/{name}/events", past)) {
    if (event.type === "post" || event.type === "edit") {
      said.push(`${event.matching_rules.map((rule) => rule.id)} matched ${event.post.text}`);
    }
  }
  await millrace.get("/v1/posts/{id}", { id: "unknown" }).catch((error: unknown) => {
    said.push(error instanceof MillraceError ? error.code : "another error");
  });
  return said;
}

export async function nextPostsTime(millrace: Millrace): Promise<Date | undefined> {
  for await (const event of millrace.events("/v1/users/{user}/timeline/events", { user: "ada" })) {
    if (event.type === "post") {
      return new Date(event.post.created_at);
    }
  }
}

export function textsIn(secret: string, body: string, headers: Headers): string[] {
  return verifyWebhook(secret, body, headers).events.flatMap((event) => (event.type === "post" ? event.post.text : []));
}

export function mistakes(millrace: Millrace): void {
  // @ts-expect-error There is no such route.
  millrace.get("/v1/timelines");
  // @ts-expect-error The path's user is missing.
  millrace.get("/v1/users/{user}/timeline", { limit: 5 });
  // @ts-expect-error The body is missing.
  millrace.post("/v1/posts");
  // @ts-expect-error There is no such visibility.
  millrace.post("/v1/posts", { body: { author: "ada", text: "Hello", visibility: "friends" } });
  // @ts-expect-error There is no such parameter.
  millrace.get("/v1/search", { q: "otter", viewr: "ada" });
}
