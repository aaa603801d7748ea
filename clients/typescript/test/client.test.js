import assert from "node:assert/strict";
import { EventEmitter, once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { after, before, test } from "node:test";
import { ConnectionError, InvalidRulesError, Millrace } from "millrace";
import { verifyWebhook, WebhookVerificationError } from "millrace/webhooks";
import { adminKey, Server } from "./server.js";

const server = new Server();
let millrace;

before(async () => {
  await server.start();
  millrace = connect();
});
after(() => server.remove());

const connect = (settings) => new Millrace({ url: server.url, key: adminKey, ...settings });
const say = (author, id) => millrace.post("/v1/posts", { body: { id, author, text: id } });

async function collect(iterable) {
  const all = [];
  for await (const value of iterable) {
    all.push(value);
  }
  return all;
}

/** Reads up to the next event that brings a new post. */
async function nextPost(events) {
  for (;;) {
    const { value } = await events.next();
    if (value.type === "post" || value.type === "item") {
      return (value.item ?? value).post.id;
    }
  }
}

async function tokenOf(user, body = { scopes: ["read", "write"] }) {
  const { token } = await millrace.post("/v1/users/{user}/tokens", { user, body });
  return token;
}

test("an id stays one part of the path, whatever is in it", async () => {
  const id = "at://a/b?c=d#e %2F é";
  await say("ids", id);
  assert.equal((await millrace.get("/v1/posts/{id}", { id })).id, id);
  assert.equal((await millrace.get("/v1/posts", { id: [id, "unknown"] })).items.length, 1);
  assert.equal(await millrace.delete("/v1/posts/{id}", { id }), undefined);
  for (const id of ["", ".", ".."]) {
    assert.throws(() => millrace.delete("/v1/users/{user}/mutes/{id}", { user: "ids", id }), TypeError);
  }
});

test("an ingest spans batches, and pages give every item once", async () => {
  const posts = Array.from({ length: 5_300 }, (_, i) => ({ author: "bulk", text: `number ${i}` }));
  posts[5_100] = { text: "no author" };
  const result = await millrace.ingest(posts);
  assert.deepEqual([result.accepted, result.rejected, result.errors[0].line], [5_299, 1, 5_101]);

  const items = await collect(millrace.items("/v1/users/{user}/posts", { user: "bulk", limit: 200, wait: true }));
  const sent = posts.filter((post) => post.author).map((post) => post.text);
  assert.deepEqual(items.map((item) => item.post.text).reverse(), sent);
});

test("errors have a type and a code", async () => {
  await assert.rejects(millrace.get("/v1/streams/{name}", { name: "none" }), { code: "stream_not_found", status: 404 });
  await millrace.put("/v1/streams/{name}", { name: "bad" });
  const body = { add: [{ value: "otter" }, { value: "(otter" }] };
  const error = await millrace.post("/v1/streams/{name}/rules", { name: "bad", body }).catch((error) => error);
  assert.ok(error instanceof InvalidRulesError);
  assert.deepEqual([error.rules.length, error.rules[0].index], [1, 1]);
});

test("other formats come as the response itself", async () => {
  await say("atom", "in-a-feed");
  const feed = await millrace.response("get", "/v1/users/{user}/posts", { user: "atom", format: "atom" });
  assert.match(await feed.text(), /<feed.*in-a-feed/s);
  assert.match(await (await millrace.get("/v1/export/posts")).text(), /in-a-feed/);
});

test("a refusal is tried again after its Retry-After, unless that is too long", async (t) => {
  const { key } = await millrace.post("/v1/keys", { body: { scopes: ["streams"], daily_limit: 1 } });
  const limited = connect({ key });
  await limited.get("/v1/streams");
  const error = await limited.get("/v1/streams").catch((error) => error);
  assert.deepEqual([error.code, error.retryAfter > 3600], ["rate_limited", true]);

  const delays = [];
  const { setTimeout } = globalThis;
  t.mock.method(globalThis, "setTimeout", (run, delay) => {
    delays.push(delay);
    return setTimeout(run, delay === 7000 ? 0 : delay);
  });
  const replies = [new Response("", { status: 429, headers: { "Retry-After": "7" } }), Response.json({ streams: [] })];
  assert.deepEqual(await connect({ fetch: async () => replies.shift() }).get("/v1/streams"), { streams: [] });
  assert.ok(delays.includes(7000));
});

test("a write whose reply is lost is sent again only if that is safe", async () => {
  let sent = 0;
  const losingEveryOther = async (...request) => {
    const response = await fetch(...request);
    if (sent++ % 2 === 0) {
      throw new TypeError("fetch failed");
    }
    return response;
  };
  const body = { author: "unlucky", text: "Once" };
  await connect({ fetch: losingEveryOther }).post("/v1/posts", { body });
  await connect({ fetch: losingEveryOther, token: await tokenOf("unlucky") }).post("/v1/posts", { body });
  assert.equal((await millrace.get("/v1/users/{user}/posts", { user: "unlucky" })).items.length, 2);

  await assert.rejects(
    connect({ fetch: losingEveryOther }).post("/v1/keys", { body: { scopes: ["ingest"] } }),
    ConnectionError,
  );
  assert.equal(sent, 5);
});

test("readers resume after a crash, with no gap and no repeat", async () => {
  await millrace.put("/v1/streams/{name}", { name: "crash" });
  await millrace.post("/v1/streams/{name}/rules", { name: "crash", body: { add: [{ value: "from:crasher" }] } });
  await millrace.put("/v1/users/{user}/following/users/{id}", { user: "reader", id: "crasher" });
  const { newest } = await millrace.get("/v1/users/{user}/timeline", { user: "reader" });
  const retried = new Set();
  const open = (path, options) => millrace.events(path, { ...options, onRetry: () => retried.add(path) });
  const readers = [
    open("/v1/streams/{name}/events", { name: "crash", cursor: "start" }),
    open("/v1/users/{user}/timeline/events", { user: "reader", after: newest }),
    open("/v1/users/{user}/events", { user: "reader" }),
  ];
  assert.equal((await readers[2].next()).value.type, "ready");
  await say("crasher", "before");
  assert.deepEqual(await Promise.all(readers.map(nextPost)), ["before", "before", "before"]);

  await server.kill();
  await server.start();
  await say("crasher", "during");
  assert.deepEqual(await Promise.all(readers.map(nextPost)), ["during", "during", "during"]);
  await say("crasher", "after");
  assert.deepEqual(await Promise.all(readers.map(nextPost)), ["after", "after", "after"]);
  assert.equal(retried.size, 3);
  await Promise.all(readers.map((reader) => reader.return()));
});

test("a reader ends when it is aborted, and throws when its stream is deleted", async () => {
  await millrace.put("/v1/streams/{name}", { name: "brief", body: { kind: "firehose" } });
  await say("brief", "heard");
  const stop = new AbortController();
  const aborted = millrace.events("/v1/streams/{name}/events", { name: "brief", cursor: "start", signal: stop.signal });
  const deleted = millrace.events("/v1/streams/{name}/events", { name: "brief", cursor: "start" });
  await Promise.all([nextPost(aborted), nextPost(deleted)]);

  const waiting = nextPost(aborted);
  stop.abort();
  await assert.rejects(waiting, { name: "AbortError" });
  await millrace.delete("/v1/streams/{name}", { name: "brief" });
  await assert.rejects(nextPost(deleted), { code: "stream_deleted" });
});

test("a token that expires is renewed under a live reader", async () => {
  let made = 0;
  const tokens = new EventEmitter();
  const renewed = once(tokens, "renewed");
  const token = () => {
    if (made++ > 0) {
      tokens.emit("renewed");
    }
    return tokenOf("renewer", { scopes: ["read"], ttl_seconds: made === 1 ? 2 : 3600 });
  };
  const events = connect({ key: undefined, token }).events("/v1/users/{user}/events", { user: "renewer" });
  assert.equal((await events.next()).value.type, "ready");
  const next = nextPost(events);
  await renewed;
  await say("renewer", "later");
  assert.deepEqual([await next, made], ["later", 2]);
  await events.return();
});

test("a webhook's request is verified, and a changed one is not", async (t) => {
  const receiver = createServer().listen(0, "127.0.0.1");
  t.after(() => receiver.close().closeAllConnections());
  await once(receiver, "listening");
  await millrace.put("/v1/streams/{name}", { name: "hooked", body: { kind: "firehose" } });
  const url = `http://127.0.0.1:${receiver.address().port}/`;
  const { secret } = await millrace.put("/v1/webhooks/{name}", { name: "hook", body: { stream: "hooked", url } });
  const arrived = once(receiver, "request");
  await say("hooked", "signed-é");
  const [request, response] = await arrived;
  const body = await text(request);
  response.end();

  for (const headers of [request.headers, new Headers(request.headers)]) {
    const { id, events } = verifyWebhook(secret, body, headers);
    assert.deepEqual([id, events[0].post.id], [request.headers["webhook-id"], "signed-é"]);
  }
  assert.throws(
    () => verifyWebhook(secret, body.replace("signed", "forged"), request.headers),
    WebhookVerificationError,
  );
  assert.throws(() => verifyWebhook(secret, body, {}), WebhookVerificationError);
});
