// The frame around the pages. The part of the address after # says which is shown.
import { render } from "preact";
import { useEffect, useState } from "preact/hooks";
import { linkTo } from "./links";
import { listen, useLive } from "./live";
import { Explore } from "./pages/explore";
import { Home } from "./pages/home";
import { Notifications } from "./pages/notifications";
import { ProfilePage } from "./pages/profile";
import { SignIn } from "./pages/sign-in";
import { Thread } from "./pages/thread";
import { Icon, type IconName, Waiting } from "./parts/basics";
import { Discover } from "./parts/discover";
import { connect, me } from "./session";

function Page({ hash }: { hash: string }) {
  const [path, search] = hash.split("?");
  const query = new URLSearchParams(search);
  switch (path) {
    case "#/explore":
      return <Explore q={query.get("q") ?? ""} />;
    case "#/notifications":
      return <Notifications />;
    case "#/users":
      return <ProfilePage id={query.get("id") ?? me} />;
    case "#/posts":
      return <Thread id={query.get("id") ?? ""} />;
    default:
      return <Home ranked={path !== "#/latest"} />;
  }
}

function App() {
  const [hash, setHash] = useState(location.hash || "#/");
  const [unread, setUnread] = useState(0);
  const [resets, setResets] = useState(0);
  const [failure, setFailure] = useState("");

  useLive((event) => {
    if (event.unread !== undefined) {
      setUnread(event.unread);
    } else if (event.type === "reset") {
      setResets((count) => count + 1); // we were away too long to be told what changed
    }
  });
  useEffect(() => {
    addEventListener("hashchange", () => {
      setHash(location.hash || "#/");
      setFailure("");
      scrollTo(0, 0);
      document.querySelector("main")?.focus({ preventScroll: true });
    });
    // Every action that fails ends up here, and Millrace's messages are written for people.
    addEventListener("unhandledrejection", (event) => setFailure(event.reason.message));
    listen();
  }, []);

  const tab = (icon: IconName, label: string, href: string, current: boolean, badge = 0) => (
    <a href={href} aria-current={current && "page"}>
      <Icon name={icon} />
      <span class="label">{label}</span>
      {badge > 0 && <span class="badge">{badge > 99 ? "99+" : badge}</span>}
    </a>
  );
  return (
    <div class="frame">
      <nav aria-label="Main">
        <span class="brand">Eddy</span>
        {tab("home", "Home", "#/", hash === "#/" || hash === "#/latest")}
        {tab("search", "Explore", "#/explore", hash.startsWith("#/explore"))}
        {tab("bell", "Notifications", "#/notifications", hash === "#/notifications", unread)}
        {tab("user", "Profile", linkTo.user(me), hash === linkTo.user(me))}
      </nav>
      <main tabIndex={-1}>
        <Page key={`${resets} ${hash}`} hash={hash} />
      </main>
      {hash !== "#/explore" && <Discover />}
      <div role="alert">
        {failure && (
          <button type="button" class="failure" onClick={() => setFailure("")}>
            {failure}
          </button>
        )}
      </div>
    </div>
  );
}

if (me) {
  connect().then(
    () => render(<App />, document.body),
    (error) => render(<Waiting error={error} />, document.body),
  );
} else {
  render(<SignIn />, document.body);
}
