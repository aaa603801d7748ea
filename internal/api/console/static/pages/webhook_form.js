import { call, create, get, path, reread } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { words } from "../lib/format.js";
import { ask, field, input, nameField, only, reveal, select } from "../lib/forms.js";
import { askForChanges, numberField, numberIn, optional, sideBySide, textIn } from "../lib/settings.js";
import { urlField } from "./source_form.js";

/** @import {StreamList, Webhook} from "../replies.js" */

const formats = { json: "The events, as JSON", slack: "A message for Slack", discord: "A message for Discord" };
const origins = { stream: "A stream’s events", events: "The server’s own events" };
const places = { "": "Where it is", start: "The oldest event that is kept", now: "Now, without what is waiting" };

/** A digest has a larger default, which a webhook gets only if it names no size. @param {Partial<Webhook>} webhook */
const chosenBatchSize = ({ batch_size, interval_seconds }) =>
  batch_size === (interval_seconds ? 10_000 : 100) ? undefined : batch_size;

/** @param {Partial<Webhook>} webhook */
async function webhookFields(webhook) {
  /** @type {StreamList} */
  const { streams } = await get("/v1/streams", { limit: 200 });
  return [
    urlField(webhook.url),
    sideBySide(
      field("It sends", select("sends", Object.entries(origins), webhook.events?.length ? "events" : "stream")),
      field("Format", select("format", Object.entries(formats), webhook.format)),
    ),
    only(
      (data) => data.get("sends") === "stream",
      field("Stream", input("stream", { required: true, list: "stream-names", value: webhook.stream })),
      h(
        "datalist",
        { id: "stream-names" },
        streams.map((stream) => h("option", stream.name)),
      ),
    ),
    only(
      (data) => data.get("sends") === "events",
      field(
        "Events",
        input("events", { required: true, value: webhook.events?.join(" ") ?? "spotlight.*" }),
        "Separated by spaces, such as spotlight.* or notification.*",
      ),
    ),
    sideBySide(
      numberField(
        optional("Digest, seconds"),
        "interval_seconds",
        webhook.interval_seconds,
        "It sends at most this often.",
      ),
      numberField(optional("Batch size"), "batch_size", chosenBatchSize(webhook), "The most events in a request."),
    ),
  ];
}

/** @param {FormData} data */
function readWebhook(data) {
  const isOfStream = data.get("sends") === "stream";
  return {
    url: textIn(data, "url"),
    format: textIn(data, "format"),
    stream: isOfStream ? textIn(data, "stream") : undefined,
    events: isOfStream ? undefined : words(textIn(data, "events")),
    interval_seconds: numberIn(data, "interval_seconds"),
    batch_size: numberIn(data, "batch_size"),
    cursor: textIn(data, "cursor") || undefined,
  };
}

/**
 * Changes a webhook, and has it try at once. It keeps its secret and, unless it is given another stream, its place.
 * @param {Webhook} seen
 * @param {object} [changes]
 */
export async function putWebhook(seen, changes) {
  const address = path`/v1/webhooks/${seen.name}`;
  const now = await reread(address, seen);
  const { url, stream, events, format, interval_seconds } = now;
  const batch_size = chosenBatchSize(now);
  await call("PUT", address, { url, stream, events, batch_size, format, interval_seconds, ...changes });
}

/** @param {() => Promise<void>} saved */
export async function addWebhook(saved) {
  ask({
    title: "New webhook",
    action: "Make the webhook",
    fields: [nameField(), await webhookFields({})],
    async submit(data) {
      /** @type {Webhook} */
      const { secret, format } = await create(path`/v1/webhooks/${textIn(data, "name")}`, readWebhook(data));
      if (secret && format === "json") {
        reveal(
          "The webhook’s secret",
          "The receiver checks each request’s signature with it. It is not shown here again.",
          secret,
        );
      }
      await saved();
    },
  });
}

/** @param {Webhook} webhook @param {() => Promise<void>} saved */
export async function editWebhook(webhook, saved) {
  askForChanges({
    title: `Settings of the webhook ${webhook.name}`,
    fields: [
      await webhookFields(webhook),
      field(
        "Go on from",
        select("cursor", Object.entries(places)),
        "Its waiting events are kept, unless it gets another stream.",
      ),
    ],
    read: readWebhook,
    save: (changes) => putWebhook(webhook, changes).then(saved),
  });
}
