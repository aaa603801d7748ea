import { call, get, path } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { check, destroy, field, input, only, select } from "../lib/forms.js";
import { itemView } from "../lib/items.js";
import { live, pager } from "../lib/live.js";
import { button, card, chip, empty, heading, table, toast } from "../lib/parts.js";
import { askForChanges, facts, sideBySide, textIn } from "../lib/settings.js";

/** @import {Feed, FeedList, Item, ItemPage, PostList, RankingList, StreamList, Visit} from "../replies.js" */

/** @param {string} name */
export const feedLink = (name) => `#/feeds/${encodeURIComponent(name)}`;

/** @param {Feed} feed */
const traits = (feed) =>
  [
    feed.private ? "private" : "public",
    feed.writable && "users may post",
    feed.pinned?.length && count(feed.pinned.length, "pin"),
    feed.bluesky && "on Bluesky",
  ].map((trait) => trait && chip(trait));

/** A feed needs no declaring, so those that streams fill are added to those with settings. @param {AbortSignal} signal */
function allFeeds(signal) {
  const pages = pager(() => body.refresh());
  const body = live(signal, {
    /** @returns {Promise<[FeedList, StreamList]>} */
    load: () => Promise.all([pages.read("feeds", "/v1/feeds", { limit: 200 }), get("/v1/streams")]),
    render([{ feeds, next }, { streams }]) {
      const byName = new Map(feeds.map((feed) => [feed.id, feed]));
      for (const { feed: id } of next || pages.cursor ? [] : streams) {
        if (id && !byName.has(id)) byName.set(id, { id, private: false });
      }
      /** @param {Feed} feed */
      const fillers = (feed) =>
        streams.filter((each) => each.feed === feed.id).map(({ name }) => h("a", { href: `#/streams/${name}` }, name));
      const rows = [...byName.values()].sort((a, b) => a.id.localeCompare(b.id));
      return [
        rows.length
          ? table(rows, (feed) => feed.id, [
              ["Feed", (feed) => h("a.name", { href: feedLink(feed.id) }, h("bdi", feed.id)), "lead"],
              ["Settings", (feed) => h("span.chips", traits(feed))],
              ["Filled by", (feed) => (fillers(feed).length ? h("span.chips", fillers(feed)) : "Posts that name it")],
            ])
          : empty(
              "No feed has settings or a stream yet",
              "A feed is there once a post names it. Open any by its name.",
            ),
        pages.buttons(next),
      ];
    },
  });
  const name = input("feed", { required: true, placeholder: "news" });
  /** @param {Event} event */
  function onsubmit(event) {
    event.preventDefault();
    location.hash = feedLink(name.value.trim());
  }
  return [
    heading(
      "Feeds",
      "Named lists of posts, which users can follow.",
      h("form.inline", { onsubmit }, field("Feed", name), h("button.primary", "Open")),
    ),
    card({ id: "feeds", title: "Feeds with settings or a stream" }, body),
  ];
}

/** @param {Feed} feed @param {(changes: object) => Promise<unknown>} save */
async function edit({ id, bluesky, ...feed }, save) {
  /** @type {RankingList} */
  const { rankings } = await get("/v1/rankings");
  askForChanges({
    title: `Settings of the feed ${id}`,
    fields: [
      check("private", "on", "Private", "Posts that name it from now on are only for its followers.", feed.private),
      check("writable", "on", "Users may post to it", "With their own tokens, while it is not private.", feed.writable),
      check("bluesky", "on", "Serve it to Bluesky", "As one of its custom feeds.", Boolean(bluesky)),
      only(
        (data) => data.has("bluesky"),
        field(
          "Publisher",
          input("publisher", { required: true, value: bluesky?.publisher }),
          "The DID of the account that has the feed’s record.",
        ),
        sideBySide(
          field("Record name", input("name", { required: true, value: bluesky?.name })),
          field(
            "Order",
            select(
              "rank",
              [["", "Newest first"], ...rankings.map(({ name }) => [name, `Ranked by ${name}`])],
              bluesky?.rank,
            ),
          ),
        ),
        h("small", "To write that record too, run ", h("code", "millrace bluesky publish"), " instead."),
      ),
    ],
    read: (data) => ({
      private: data.has("private"),
      writable: data.has("writable"),
      bluesky: data.has("bluesky")
        ? { name: textIn(data, "name"), publisher: textIn(data, "publisher"), rank: textIn(data, "rank") }
        : null,
    }),
    save,
  });
}

/** @param {Feed} feed */
const settingsOf = ({ bluesky, ...feed }) =>
  facts([
    ["Audience", feed.private ? "Only its followers" : "Public"],
    ["Users may post", feed.writable && !feed.private ? "Yes" : "No"],
    ["Bluesky", bluesky ? h("code", bluesky.uri) : "Not served"],
    ["Order there", bluesky && (bluesky.rank ? `Ranked by ${bluesky.rank}` : "Newest first")],
  ]);

/** @param {AbortSignal} signal @param {string} id */
function oneFeed(signal, id) {
  const address = path`/v1/feeds/${id}`;
  async function readSettings() {
    /** @type {FeedList} */
    const { feeds } = await get("/v1/feeds", { id });
    return feeds[0] ?? { id, private: false };
  }
  /** @param {string} method @param {string} to @param {object} [body] */
  const change = (method, to, body) =>
    call(method, to, body).finally(() => Promise.all([side.refresh(), posts.refresh()]));
  /** The pins are read afresh, so that this undoes no one else's change. @param {string} post @param {boolean} isPinned */
  async function setPinned(post, isPinned) {
    const others = ((await readSettings()).pinned ?? []).filter((each) => each !== post);
    await change("PUT", address, { pinned: isPinned ? [...others, post] : others });
  }
  /** @param {Item} item @param {string[]} pinned */
  const actionsFor = ({ post }, pinned) =>
    h(
      "div.actions",
      pinned.includes(post.id) ? chip("pinned") : button("Pin", () => setPinned(post.id, true), "small"),
      destroy(
        "Take out",
        "Take this post out of the feed?",
        "It is not deleted, but it can never be put back in.",
        () => change("DELETE", address + path`/items/${post.id}`),
      ),
    );

  const pages = pager(() => posts.refresh().then(() => scrollTo(0, 0)), ["Newer", "Older"]);
  const posts = live(signal, {
    load: () => /** @type {Promise<ItemPage>} */ (pages.read("items", address, { limit: 20, wait: true })),
    render: ({ items, next, pinned = [], private: isPrivate }) => [
      isPrivate &&
        h("p.notice", "The feed is private. Its followers’ homes, under Timelines, show what they see of it."),
      items.length
        ? h(
            "div.posts",
            items.map((item) => itemView({ ...item, reasons: [] }, actionsFor(item, pinned))),
          )
        : empty(
            "No public posts to show",
            "A post joins a feed by naming it, or through a stream that files its matches there.",
          ),
      pages.buttons(next),
    ],
  });

  /** @param {string} post @param {PostList["items"]} found */
  function pin(post, found) {
    const item = found.find((each) => each.post.id === post);
    const unpin = h(
      "div.actions",
      button("Unpin", () => setPinned(post, false), "small"),
    );
    if (item) return itemView(item, unpin);
    return h(
      "div.missing",
      { "data-key": post },
      h("p.muted", h("bdi", post), " is deleted, hidden or not public."),
      unpin,
    );
  }
  /** @param {object} changes */
  const save = (changes) => change("PUT", address, changes).then(() => toast("The settings are saved."));
  const side = live(signal, {
    async load() {
      const feed = await readSettings();
      /** @type {PostList | undefined} */
      const found = feed.pinned?.length ? await get("/v1/posts", { id: feed.pinned }) : undefined;
      return { feed, found: found?.items ?? [] };
    },
    render: ({ feed, found }) => [
      card(
        { id: "settings", title: "Settings", actions: button("Edit", () => edit(feed, save), "small") },
        settingsOf(feed),
      ),
      card(
        { id: "pins", title: "Pinned", about: "Shown above the other posts" },
        feed.pinned?.length
          ? h(
              "div.posts",
              feed.pinned.map((post) => pin(post, found)),
            )
          : h("p.muted", "None."),
      ),
    ],
  });
  return [
    heading(
      [h("a", { href: "#/feeds" }, "Feeds"), h("span.muted", " / "), h("bdi", id)],
      "Its posts, newest first, and its settings.",
      destroy(
        "Empty feed",
        `Empty ${id}?`,
        "Its posts are not deleted. Its settings, followers and streams stay.",
        () => change("DELETE", address),
      ),
    ),
    h("div.columns.aside.leading", side, card({ id: "posts", title: "Posts" }, posts)),
  ];
}

/** @param {Visit} visit */
export const feeds = ({ id, signal }) => (id ? oneFeed(signal, id) : allFeeds(signal));
