import type { UserView } from "millrace";
import { useState } from "preact/hooks";
import { useLive } from "../live";
import { useLoaded, usePages } from "../load";
import { Avatar, Icon, List, nameOf, Waiting } from "../parts/basics";
import { Card, contextOf } from "../parts/card";
import { me, millrace, signInAs } from "../session";

export function ProfilePage({ id }: { id: string }) {
  const { value: user, error, reload } = useLoaded(() => millrace.get("/v1/users/{user}", { user: id }));
  useLive((event) => event.type === "notification" && event.notification.type.startsWith("follow") && reload());
  if (!user) {
    return <Waiting error={error} />;
  }
  const { counts, viewer } = user;
  return (
    <>
      <header class="profile">
        <Avatar user={user} />
        <h1>
          <bdi>{nameOf(user)}</bdi> {user.private && <Icon name="lock" />}
        </h1>
        <p class="muted">
          @{user.handle ?? id} {user.private && "· Private"} {viewer?.followed_by && "· Follows you"}
        </p>
        <p dir="auto">{user.bio}</p>
        <p class="counts muted">
          <span>
            <b>{counts.posts}</b> posts
          </span>
          <span>
            <b>{counts.following}</b> following
          </span>
          <span>
            <b>{counts.followers}</b> followers
          </span>
        </p>
        {id === me ? <Editor user={user} onSaved={reload} /> : <FollowButton user={user} onChanged={reload} />}
      </header>
      {user.private && id !== me && !viewer?.following ? (
        <p class="note">Only approved followers see this account's posts.</p>
      ) : (
        <Posts id={id} />
      )}
    </>
  );
}

function Posts({ id }: { id: string }) {
  const pages = usePages(() => millrace.pages("/v1/users/{user}/posts", { user: id }));
  return (
    <List pages={pages} empty="No posts yet.">
      {(item) => <Card key={item.cursor} item={item} context={contextOf(item)} />}
    </List>
  );
}

/** Following a private account makes a request, which the same DELETE withdraws. */
function FollowButton({ user, onChanged }: { user: UserView; onChanged: () => void }) {
  const label = (user.viewer?.following && "Unfollow") || (user.viewer?.requested && "Withdraw request");
  const toggle = () =>
    millrace
      .response(label ? "delete" : "put", "/v1/users/{user}/following/users/{id}", { user: me, id: user.id })
      .then(onChanged);
  return (
    <button type="button" class={label ? "outlined" : "primary"} onClick={toggle}>
      {label || "Follow"}
    </button>
  );
}

function Editor({ user, onSaved }: { user: UserView; onSaved: () => void }) {
  const [open, setOpen] = useState(false);

  async function save(event: SubmitEvent) {
    event.preventDefault();
    const form = new FormData(event.target as HTMLFormElement);
    const body = { name: String(form.get("name")), bio: String(form.get("bio")), private: form.has("private") };
    await millrace.patch("/v1/users/{user}", { user: me, body });
    setOpen(false);
    onSaved();
  }

  return (
    <>
      <p class="buttons">
        <button type="button" class="outlined" aria-expanded={open} onClick={() => setOpen(!open)}>
          Edit profile
        </button>
        <button type="button" class="outlined" onClick={() => signInAs("")}>
          Sign out
        </button>
      </p>
      {open && (
        <form class="fields" onSubmit={save}>
          <label>
            Name <input name="name" maxLength={50} defaultValue={user.name} />
          </label>
          <label>
            About you <input name="bio" maxLength={160} defaultValue={user.bio} />
          </label>
          <label>
            <input type="checkbox" name="private" defaultChecked={user.private} /> Show my posts only to followers whom
            I approve
          </label>
          <button type="submit" class="primary">
            Save
          </button>
        </form>
      )}
    </>
  );
}
