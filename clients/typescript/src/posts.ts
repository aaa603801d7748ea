import type { NewPost } from "./schema.js";

const postsPerBatch = 5_000;
const charactersPerBatch = 4 << 20;

export interface Batch {
  lines: string;
  /** How many posts came before it. */
  offset: number;
}

/** crypto.randomUUID would do, but a page that is served without TLS does not have it. */
export function randomId(): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** Gives a post an id if it has none, so that sending it twice makes no second. */
export function withId(post: NewPost): NewPost {
  return { ...post, id: post.id || randomId() };
}

/** Cuts posts into batches of JSON lines. */
export async function* batchesOf(posts: Iterable<NewPost> | AsyncIterable<NewPost>): AsyncGenerator<Batch, void> {
  let batch: Batch = { lines: "", offset: 0 };
  let count = 0;
  for await (const post of posts) {
    batch.lines += `${JSON.stringify(withId(post))}\n`;
    count++;
    if (count - batch.offset === postsPerBatch || batch.lines.length >= charactersPerBatch) {
      yield batch;
      batch = { lines: "", offset: count };
    }
  }
  if (batch.lines) {
    yield batch;
  }
}
