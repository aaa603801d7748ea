import { call, get, Problem, path } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { ask, destroy, field, input, only, reveal, select } from "../lib/forms.js";
import { live, pager } from "../lib/live.js";
import { button, card, empty, heading, table } from "../lib/parts.js";
import { askForChanges, sideBySide, textIn } from "../lib/settings.js";

/** @import {Site, SiteList, Visit} from "../replies.js" */

const kinds = { wordpress: "WordPress", webhook: "A webhook" };

/** @param {string} name */
const addressOf = (name) => path`/v1/sites/${name}`;

/** @param {Site} [site] */
const siteFields = (site) => [
  field(
    "URL",
    input("url", { type: "url", required: true, value: site?.url }),
    "It gets the comments on every page under this.",
  ),
  field("Delivered by", select("kind", Object.entries(kinds), site?.kind)),
  only(
    (data) => data.get("kind") === "wordpress",
    sideBySide(
      field("User", input("username", { required: true, value: site?.username })),
      field("Application password", input("password", { type: "password", required: site?.kind !== "wordpress" })),
    ),
    site?.kind === "wordpress" &&
      h("small", "Leave the password empty to keep it, if the user and the host stay the same."),
  ),
  only(
    (data) => data.get("kind") === "webhook",
    field(
      "Endpoint",
      input("endpoint", { type: "url", required: true, value: site?.endpoint }),
      "Where comments are posted.",
    ),
  ),
];

/** @param {FormData} data */
const readSite = (data) => ({
  kind: textIn(data, "kind"),
  url: textIn(data, "url"),
  username: textIn(data, "username"),
  password: textIn(data, "password"),
  endpoint: textIn(data, "endpoint"),
});

/** @param {string} name */
async function findSite(name) {
  /** @type {SiteList} */
  const { sites } = await get("/v1/sites");
  return sites.find((site) => site.name === name);
}

/** @param {Site} site */
function revealSecret({ secret }) {
  if (secret) reveal("The site’s secret", "Its endpoint checks each request’s signature with it.", secret);
}

/** @param {() => Promise<void>} saved */
function add(saved) {
  const name = input("name", { required: true, maxlength: 100, pattern: "[A-Za-z0-9][A-Za-z0-9._\\-]*" });
  ask({
    title: "New site",
    action: "Register the site",
    fields: [field("Name", name, "Letters, digits and _ . -"), siteFields()],
    async submit(data) {
      if (await findSite(textIn(data, "name"))) throw new Problem({ detail: "That name is taken. Choose another." });
      revealSecret(await call("PUT", addressOf(textIn(data, "name")), readSite(data)));
      await saved();
    },
  });
}

/** @param {Site} site @param {() => Promise<void>} saved */
function edit(site, saved) {
  askForChanges({
    title: `Settings of the site ${site.name}`,
    fields: siteFields(site),
    read: readSite,
    async save(changes) {
      const now = await findSite(site.name);
      if (!now) throw new Problem({ detail: `Someone has deleted ${site.name} since this was shown.` });
      /** @type {Site} */
      const changed = await call("PUT", addressOf(site.name), { ...now, name: undefined, ...changes });
      if (changes.kind) revealSecret(changed);
      await saved();
    },
  });
}

/** @param {Visit} visit */
export function sites({ signal }) {
  /** @param {Site} site @returns {HTMLElement[]} */
  const actions = (site) => [
    button("Edit", () => edit(site, body.refresh), "small"),
    destroy("Delete", `Delete ${site.name}?`, "Its comments then go by Webmention.", () =>
      call("DELETE", addressOf(site.name)).finally(body.refresh),
    ),
  ];
  const pages = pager(() => body.refresh());
  const body = live(signal, {
    load: () => /** @type {Promise<SiteList>} */ (pages.read("sites", "/v1/sites", { limit: 25 })),
    render: (page) => [
      page.sites.length
        ? table(page.sites, (site) => site.name, [
            ["Site", (site) => [h("b.name", site.name), h("small.url", { title: site.url }, site.url)], "lead"],
            ["Delivered by", (site) => kinds[site.kind]],
            ["To", (site) => h("bdi", site.endpoint ?? `the user ${site.username}`), "wide"],
            ["Actions", actions, "tools"],
          ])
        : empty(
            "No sites yet",
            "Register a blog to deliver comments through its API. Any other gets them by Webmention.",
          ),
      pages.buttons(page.next),
    ],
  });
  return [
    heading(
      "Sites",
      "The blogs that the relay delivers comments to.",
      button("New site", () => add(body.refresh), "primary"),
    ),
    card({ id: "sites", title: "Registered sites" }, body),
  ];
}
