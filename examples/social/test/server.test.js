import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { test } from "node:test";
import { Millrace } from "millrace";
import { adminKey, Server } from "../../../clients/typescript/test/server.js";

test("the backend serves the app, and tokens that act as one user", async (t) => {
  const server = await new Server().start();
  t.after(() => server.remove());
  const env = { MILLRACE_URL: server.url, MILLRACE_KEY: adminKey, PORT: "0" };
  const backend = spawn(process.execPath, ["server.js"], { env });
  t.after(() => backend.kill());
  const [greeting] = await once(backend.stdout, "data");
  const [site] = String(greeting).match(/http\S+/);

  assert.match(await (await fetch(site)).text(), /app\.js/);
  assert.equal((await fetch(`${site}server.js`)).status, 404);
  const ada = new Millrace(await (await fetch(`${site}token?user=ada`, { method: "POST" })).json());
  assert.equal((await ada.post("/v1/posts", { body: { text: "Hello" } })).author.id, "ada");
  await assert.rejects(ada.post("/v1/posts", { body: { author: "bob", text: "Hello" } }), { code: "token_forbidden" });
});
