// Who is signed in, and the client that acts as them.
import { Millrace } from "millrace";

/** The user's id, or "" before they sign in. Each tab has its own, so that you can watch two users side by side. */
export const me = sessionStorage.getItem("user") ?? "";

export function signInAs(user: string): void {
  sessionStorage.setItem("user", user);
  location.reload();
}

/** Asks the app's own backend for a token. This is the only request that does not go to Millrace. */
export async function askBackend(): Promise<{ url: string; token: string }> {
  const response = await fetch(`token?${new URLSearchParams({ user: me })}`, { method: "POST" });
  if (!response.ok) {
    throw new Error(await response.text());
  }
  return response.json();
}

/** It is set before anything is drawn for a user. */
export let millrace: Millrace;

export async function connect(): Promise<void> {
  const { url } = await askBackend();
  millrace = new Millrace({ url, token: async () => (await askBackend()).token });
}
