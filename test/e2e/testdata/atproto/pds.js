// Stands in for the server that holds one account's records, and checks each call against Bluesky's lexicons.
// It prints its URL, and ends with its input.
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { jsonToLex, lexicons } from "@atproto/api";

const did = "did:plc:ada";
const token = "the-session";
const cid = "bafkreibme22gw2h7y2h7tg2fhqotaqjucnbc24deqo72b6mkl2egezxhvy";
const records = new Map();

const uriOf = ({ repo, collection, rkey }) => `at://${repo}/${collection}/${rkey}`;
const refusal = (status, error, message) => Object.assign(new Error(message), { status, error });

const methods = {
  "com.atproto.server.createSession": ({ identifier, password }) => {
    if (identifier !== "ada.example.com" || password !== "an-app-password") {
      throw refusal(401, "AuthenticationRequired", "Invalid identifier or password");
    }
    return { did, handle: identifier, accessJwt: token, refreshJwt: "unused" };
  },
  "com.atproto.repo.getRecord": (name) => {
    const uri = uriOf(name);
    if (!records.has(uri)) {
      throw refusal(400, "RecordNotFound", "Could not locate record");
    }
    return { uri, value: records.get(uri) };
  },
  "com.atproto.repo.uploadBlob": ({ mimeType, size }) => ({
    blob: { $type: "blob", ref: { $link: cid }, mimeType, size },
  }),
  "com.atproto.repo.putRecord": (write) => {
    lexicons.assertValidRecord(write.collection, jsonToLex(write.record));
    records.set(uriOf(write), write.record);
    return { uri: uriOf(write), cid };
  },
  "com.atproto.repo.deleteRecord": (name) => {
    records.delete(uriOf(name));
    return {};
  },
};

async function answer(request) {
  const url = new URL(request.url, "http://localhost");
  const method = url.pathname.replace("/xrpc/", "");
  if (request.method === "GET") {
    return methods[method](lexicons.assertValidXrpcParams(method, Object.fromEntries(url.searchParams)));
  }
  if (method.startsWith("com.atproto.repo.") && request.headers.authorization !== `Bearer ${token}`) {
    throw refusal(401, "AuthMissing", "Authentication Required");
  }
  const body = await buffer(request);
  if (method === "com.atproto.repo.uploadBlob") {
    return methods[method]({ mimeType: request.headers["content-type"], size: body.length });
  }
  const input = JSON.parse(body);
  lexicons.assertValidXrpcInput(method, input);
  return methods[method](input);
}

const server = createServer(async (request, response) => {
  response.setHeader("Content-Type", "application/json");
  try {
    response.end(JSON.stringify(await answer(request)));
  } catch (failure) {
    response.statusCode = failure.status ?? 400;
    response.end(JSON.stringify({ error: failure.error ?? "InvalidRequest", message: failure.message }));
  }
});
server.listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}`));
process.stdin.on("end", () => process.exit()).resume();
