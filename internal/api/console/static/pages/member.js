import { get, path } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { open } from "../lib/forms.js";
import { attempt, badge, button, photo } from "../lib/parts.js";
import { homeOf } from "../lib/post.js";
import { facts } from "../lib/settings.js";

/** @import {Child} from "../lib/dom.js" */
/** @import {Member} from "../replies.js" */
/** @typedef {[label: string, work: () => Promise<unknown>, kind?: string]} Verdict */

const regions = new Intl.DisplayNames("en", { type: "region" });

/** @param {string} user @param {string} url @param {Verdict[]} verdicts */
async function showMember(user, url, verdicts) {
  /** @type {Member} */
  const member = await get(path`/v1/spotlight/members/${user}`);
  const name = member.name || user;
  const photos = member.photos ?? [];
  const others = photos.filter((each) => each.url !== url);
  const notLoaded = () => h("small", "It did not load");
  open(name, (close) =>
    h(
      "div.member",
      photo(url, `Photo of ${name}`, notLoaded()),
      h(
        "div.stack",
        facts([
          ["User", [h("a", { href: homeOf(user) }, h("bdi", user)), " ", member.banned && badge("disabled", "Banned")]],
          ["Country", regions.of(member.country)],
          ["Category", member.category],
          ["Shown to", member.shown_to?.join(", ")],
          ["Sees", member.sees?.join(", ")],
          ["Alt text", photos.find((each) => each.url === url)?.alt],
        ]),
        others.length > 0 && h("h3", "Their other photos"),
        h(
          "ul.others",
          others.map((each) => h("li", photo(each.url, `Photo of ${name}`, notLoaded()), h("small", each.status))),
        ),
        h(
          "div.buttons",
          button("Close", close),
          verdicts.map(([label, work, kind]) => button(label, () => work().finally(close), kind)),
        ),
      ),
    ),
  );
}

/**
 * Makes a small photo a button, which shows it large beside its member.
 * @param {Child} small
 * @param {string} user
 * @param {string} url
 * @param {Verdict[]} [verdicts]
 */
export function enlargeable(small, user, url, verdicts = []) {
  /** @param {Event} event */
  function onclick({ currentTarget }) {
    if (currentTarget instanceof Element) attempt(currentTarget, () => showMember(user, url, verdicts));
  }
  return h(
    "button.enlarge",
    { type: "button", name: "enlarge", "aria-label": `Enlarge the photo of ${user}`, onclick },
    small,
  );
}
