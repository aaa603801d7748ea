import { signInAs } from "../session";

export function SignIn() {
  function submit(event: SubmitEvent) {
    event.preventDefault();
    signInAs(String(new FormData(event.target as HTMLFormElement).get("user")).toLowerCase());
  }

  return (
    <main class="welcome">
      <h1 class="brand">Eddy</h1>
      <p>A small social app on Millrace. It has no passwords: be anyone, and someone else in a second tab.</p>
      <form class="fields" onSubmit={submit}>
        <label>
          Your handle
          <input
            name="user"
            required
            pattern="\w{1,30}"
            title="Letters, digits and _"
            autocapitalize="off"
            defaultValue="ada"
          />
        </label>
        <button type="submit" class="primary">
          Sign in
        </button>
      </form>
    </main>
  );
}
