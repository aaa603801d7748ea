import { call, create, Problem, path, reread } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { words } from "../lib/format.js";
import { ask, check, field, input, nameField, only, select } from "../lib/forms.js";
import {
  askForChanges,
  linesField,
  linesIn,
  numberField,
  numberIn,
  optional,
  sideBySide,
  textIn,
} from "../lib/settings.js";

/** @import {Source} from "../replies.js" */

const kinds = {
  feed: "RSS, Atom or JSON Feed",
  bluesky: "Bluesky Jetstream",
  mastodon: "Mastodon",
  http: "A stream over HTTP",
};

/** @param {string} [value] */
export const urlField = (value) =>
  field("URL", input("url", { type: "url", required: true, value }), [
    value?.includes("REDACTED")
      ? "REDACTED stands for a secret. To change the URL, type that in again."
      : ["A private address needs ", h("code", "--outbound-allow"), "."],
  ]);

/** @param {string} kind @returns {(data: FormData) => boolean} */
const kindIs = (kind) => (data) => data.get("kind") === kind;

/** @param {Partial<Source>} source */
function sourceFields(source) {
  const headers = Object.entries(source.headers ?? {}).map(([name, value]) => `${name}: ${value}`);
  return [
    field("Kind", select("kind", Object.entries(kinds), source.kind)),
    urlField(source.url),
    sideBySide(
      field(optional("Token"), input("token", { type: "password", value: source.token }), "Sent as a bearer token."),
      field(
        optional("Store posts for"),
        input("store", { value: source.store }),
        "forever, none, or a time such as 7d.",
      ),
    ),
    only(
      kindIs("feed"),
      numberField(
        optional("Seconds between checks"),
        "interval_seconds",
        source.interval_seconds,
        "The default is 900.",
      ),
    ),
    only(
      kindIs("bluesky"),
      sideBySide(
        check("follows", "on", "Take follows too", undefined, source.follows),
        check("likes", "on", "Take likes too", "As reactions", source.likes),
      ),
    ),
    h(
      "details",
      h("summary", "More settings"),
      h(
        "div.stack",
        field(optional("Title"), input("title", { value: source.title })),
        only(
          kindIs("http"),
          field(optional("Format"), input("format", { value: source.format }), "The default is auto."),
        ),
        only(
          kindIs("bluesky"),
          field(
            optional("Fallback hosts"),
            input("fallback_hosts", { value: source.fallback_hosts?.join(" ") }),
            "Separated by spaces.",
          ),
          field(
            optional("AppView"),
            input("appview", { type: "url", value: source.appview }),
            "Where accounts’ labels are looked up.",
          ),
        ),
        numberField(optional("Seconds of silence before it hangs up"), "silence_seconds", source.silence_seconds),
        linesField(optional("Headers"), "headers", headers, "One a line, as Name: value."),
      ),
    ),
  ];
}

/** @param {string} line @returns {[string, string]} */
function readHeader(line) {
  const colon = line.indexOf(":");
  if (colon < 1) throw new Problem({ detail: "Write each header as Name: value." });
  return [line.slice(0, colon).trim(), line.slice(colon + 1).trim()];
}

/** @param {FormData} data */
const readSource = (data) => ({
  kind: textIn(data, "kind"),
  url: textIn(data, "url"),
  token: textIn(data, "token"),
  store: textIn(data, "store"),
  interval_seconds: numberIn(data, "interval_seconds"),
  follows: data.has("follows"),
  likes: data.has("likes"),
  title: textIn(data, "title"),
  format: textIn(data, "format"),
  fallback_hosts: words(textIn(data, "fallback_hosts")),
  appview: textIn(data, "appview"),
  silence_seconds: numberIn(data, "silence_seconds"),
  headers: Object.fromEntries(linesIn(data, "headers").map(readHeader)),
});

/**
 * Changes a source, and has it try at once. Its settings are read afresh, so that this undoes no one else's change.
 * @param {Source} seen
 * @param {object} [changes]
 */
export async function putSource(seen, changes) {
  const address = path`/v1/sources/${seen.name}`;
  await call("PUT", address, { ...(await reread(address, seen)), ...changes });
}

/** @param {() => Promise<void>} saved */
export function addSource(saved) {
  ask({
    title: "New source",
    action: "Connect",
    fields: [nameField(), sourceFields({})],
    submit: (data) => create(path`/v1/sources/${textIn(data, "name")}`, readSource(data)).then(saved),
  });
}

/** @param {Source} source @param {() => Promise<void>} saved */
export function editSource(source, saved) {
  askForChanges({
    title: `Settings of the source ${source.name}`,
    fields: sourceFields(source),
    read: readSource,
    save: (changes) => putSource(source, changes).then(saved),
  });
}
