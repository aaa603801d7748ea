// Runs the compiled program.ts against a real server.
import assert from "node:assert/strict";
import { adminKey, Server } from "./server.js";

const { run } = await import(process.argv[2]);
const server = await new Server().start();
try {
  assert.deepEqual(await run(server.url, adminKey), [
    "bob: Two otters (1 like, via author)",
    "otters matched An otter",
    "otters matched Two otters",
    "post_not_found",
  ]);
} finally {
  await server.remove();
}
