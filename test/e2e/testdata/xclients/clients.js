// Takes one of X's client libraries through a session with a server on loopback.
// Usage: node clients.js PACKAGE URL STREAM_KEY INGEST_KEY
import assert from "node:assert/strict";
import dns from "node:dns";
import { EventEmitter, on } from "node:events";
import http from "node:http";

const [name, url, token, ingestKey] = process.argv.slice(2);
assert.equal(new URL(url).hostname, "127.0.0.1");
// Each library has X's own host as its default. With no names resolved, none can fall back on it.
dns.lookup = (host) => assert.fail(`${name} tried to reach ${host}`);

const fields = { expansions: ["author_id"], "tweet.fields": ["created_at", "entities"], "user.fields": ["description"] };

// connect gives an async iterator of lines.
const libraries = {
  async "twitter-api-v2"() {
    const { TwitterApi } = await import("twitter-api-v2");
    const v2 = new TwitterApi(token, { httpAgent: new http.Agent() }).v2;
    v2._prefix = `${url}/2/`;
    return {
      change: (body, dryRun) => v2.updateStreamRules(body, { dry_run: dryRun }),
      list: () => v2.streamRules(),
      connect: async () => (await v2.searchStream(fields))[Symbol.asyncIterator](),
      status: (error) => error.code,
    };
  },
  async "twitter-api-sdk"() {
    const { Client } = await import("twitter-api-sdk");
    const { tweets } = new Client(token, { base_url: url });
    return {
      change: (body, dryRun) => tweets.addOrDeleteRules(body, dryRun ? { dry_run: true } : {}),
      list: () => tweets.getRules(),
      // It connects only at the first read, so it asks for what it would miss until then.
      connect: async () => tweets.searchStream({ ...fields, backfill_minutes: 1 }),
      status: (error) => error.status,
    };
  },
  async "@xdevplatform/xdk"() {
    const { Client } = await import("@xdevplatform/xdk");
    const { stream } = new Client({ bearerToken: token, baseUrl: url });
    return {
      change: (body, dryRun) => stream.updateRules(body, { dryRun }),
      list: () => stream.getRules(),
      async connect() {
        const posts = await stream.posts(fields);
        const queue = new EventEmitter();
        const events = on(queue, "line");
        posts.on("data", (line) => queue.emit("line", line));
        return { next: async () => ({ value: (await events.next()).value[0] }) };
      },
      status: (error) => error.status,
    };
  },
};
const x = await libraries[name]();
const values = async () => ((await x.list()).data ?? []).map((rule) => rule.value).sort();

await assert.rejects(async () => (await x.connect()).next(), (error) => x.status(error) === 409);

const rules = [{ value: "otter -zoo", tag: "río 🦦" }, { value: "heron" }];
assert.equal((await x.change({ add: rules }, true)).meta.summary.valid, 2);
assert.deepEqual(await values(), []);
const added = await x.change({ add: rules });
assert.equal(added.meta.summary.created, 2);
assert.deepEqual(await values(), ["heron", "otter -zoo"]);
assert.equal((await x.change({ add: [{ value: "heron" }] })).errors[0].title, "DuplicateRule");
assert.match((await x.change({ add: [{ value: "(otter" }] })).errors[0].details[0], /at position 1/);

// Enough text to span many chunks, most of it in characters of several bytes.
const text = (i) => `otter #n${i} ${"🦦é猫".repeat(300)}`;
const posts = Array.from({ length: 300 }, (_, i) => ({ id: `twitter:${i + 1}`, author: { id: "twitter:7", handle: "ada", bio: "Zoë" }, text: text(i) }));
const lines = await x.connect();
const first = lines.next();
const body = [{ author: "bob", text: "otter zoo" }, ...posts].map((post) => JSON.stringify(post)).join("\n");
assert.ok((await fetch(`${url}/v1/ingest`, { method: "POST", body, headers: { authorization: `Bearer ${ingestKey}` } })).ok);
for (const i of posts.keys()) {
  const { value: line } = await (i === 0 ? first : lines.next());
  assert.equal(line.data.id, String(i + 1));
  assert.equal(line.data.text, text(i));
  assert.equal(line.data.entities.hashtags[0].tag, "n" + i);
  assert.deepEqual(line.includes.users, [{ id: "7", name: "ada", username: "ada", description: "Zoë" }]);
  assert.deepEqual(line.matching_rules ?? line.matchingRules, [{ id: added.data[0].id, tag: "río 🦦" }]);
}

assert.equal((await x.change({ delete: { ids: [added.data[0].id] } })).meta.summary.deleted, 1);
assert.equal((await x.change({ delete: { values: ["heron"] } })).meta.summary.deleted, 1);
assert.deepEqual(await values(), []);
console.log("done");
process.exit(0);
