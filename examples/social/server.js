// The app's whole backend. It serves three files, and gives a browser a token with which to call Millrace itself.
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { Millrace } from "millrace";

const url = process.env.MILLRACE_URL ?? "http://127.0.0.1:8750";
const millrace = new Millrace({ url: url.includes("://") ? url : `http://${url}`, key: process.env.MILLRACE_KEY });

const files = new Map([
  ["/", { name: "index.html", type: "text/html" }],
  ["/app.js", { name: "app.js", type: "text/javascript" }],
  ["/style.css", { name: "style.css", type: "text/css" }],
]);

/** @param {import("node:http").IncomingMessage} request */
async function answer(request) {
  const { pathname, searchParams } = new URL(request.url ?? "/", "http://localhost");
  if (request.method === "POST" && pathname === "/token") {
    // A real app takes the user from its own session. This one believes the browser, so it listens on loopback only.
    const user = searchParams.get("user") ?? "";
    const { token } = await millrace.post("/v1/users/{user}/tokens", { user, body: { scopes: ["read", "write"] } });
    return { status: 200, type: "application/json", body: JSON.stringify({ url: millrace.url, token }) };
  }
  const file = files.get(pathname);
  if (!file) {
    return { status: 404, type: "text/plain", body: "There is no such page." };
  }
  return { status: 200, type: file.type, body: await readFile(new URL(`public/${file.name}`, import.meta.url)) };
}

const server = createServer(async (request, response) => {
  const failed = (/** @type {Error} */ error) => ({ status: 502, type: "text/plain", body: error.message });
  const { status, type, body } = await answer(request).catch(failed);
  response.writeHead(status, { "Content-Type": `${type}; charset=utf-8` }).end(body);
});
server.listen(Number(process.env.PORT ?? 8760), "127.0.0.1", () => {
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  console.log(`Open http://127.0.0.1:${port}/`);
});
