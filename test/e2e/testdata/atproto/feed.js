// Finds a feed's generator and pages through the feed, as Bluesky does, with Bluesky's own libraries.
// Usage: node feed.js SERVICE_DID FEED_URI. It prints each item as a line of JSON.
import assert from "node:assert/strict";
import { AppBskyFeedGetFeedSkeleton, AtpAgent } from "@atproto/api";
import { DidResolver, getFeedGen } from "@atproto/identity";

const [did, feed] = process.argv.slice(2);
assert.match(did, /^did:web:localhost%3A\d+$/);

const document = await new DidResolver({}).resolve(did);
const service = getFeedGen(document);
assert.match(service, /^http:\/\/localhost:\d+$/);

// The agent checks every reply against its lexicon.
const generator = new AtpAgent({ service }).app.bsky.feed;
const described = await generator.describeFeedGenerator();
assert.equal(described.data.did, did);
assert.deepEqual(described.data.feeds, [{ uri: feed }]);
await assert.rejects(generator.getFeedSkeleton({ feed: `${feed}-not` }), AppBskyFeedGetFeedSkeleton.UnknownFeedError);

const headers = { Authorization: "Bearer eyJhbGciOiJFUzI1NksifQ.eyJpc3MiOiJkaWQ6cGxjOnZpYyJ9.c2lnbmF0dXJl" };
let cursor;
do {
  const { data } = await generator.getFeedSkeleton({ feed, limit: 2, cursor }, { headers });
  assert.ok(data.feed.length > 0 || data.cursor === undefined, "an empty page would end the feed");
  for (const item of data.feed) {
    console.log(JSON.stringify(item));
  }
  cursor = data.cursor;
} while (cursor);
