// Trends, whom to follow, and the spotlight. They stand beside every page, or on a phone in Explore.
import { h } from "preact";
import { linkTo } from "../links";
import { useLoaded } from "../load";
import { askBackend, me, millrace } from "../session";
import { Avatar, Name } from "./basics";

export function Discover() {
  const { value: trends } = useLoaded(() => millrace.get("/v1/trends", { kind: "hashtags", limit: 5 }));
  const { value: people } = useLoaded(() => millrace.get("/v1/users/{user}/suggestions", { user: me, limit: 3 }));
  return (
    <aside aria-label="Discover">
      <section>
        <h2>Trending</h2>
        {trends?.items.length === 0 && <p class="muted">Nothing is rising now.</p>}
        {trends?.items.map(({ name, authors }) => (
          <a key={name} class="trend" href={linkTo.search(`#${name}`)}>
            <b>#{name}</b> <span class="muted">{authors} people</span>
          </a>
        ))}
      </section>
      {Boolean(people?.items.length) && (
        <section>
          <h2>Whom to follow</h2>
          {people?.items.map(({ user }) => (
            <div key={user.id} class="person">
              <Avatar user={user} />
              <Name user={user} />
            </div>
          ))}
        </section>
      )}
      <Spotlight />
    </aside>
  );
}

/** The server has a widget for the spotlight, which is shown here to its members. */
function Spotlight() {
  const { value: token } = useLoaded(async () => {
    await millrace.get("/v1/spotlight/views/{user}", { user: me }); // refused for anyone else
    document.head.append(
      Object.assign(document.createElement("script"), { src: `${millrace.url}/v1/spotlight/widget.js` }),
    );
    return (await askBackend()).token;
  });
  return token
    ? h("millrace-spotlight", { "data-user": me, "data-token": token, "data-link": "#/users?id={user}" })
    : null;
}
