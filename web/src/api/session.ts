// Signing in and out. The key is in localStorage, which is private to this origin: a cookie
// would also go to every other port of the host.
import { store } from "../store";
import { ask, type Session, session } from "./client";
import type { Fault } from "./envelope";

export const STORED_KEY = "paperfloor.key";

/** Why there is no session. */
export const shutOut = store<Fault | null>(null);

export async function signIn() {
  const secret = new URLSearchParams(location.hash.slice(1)).get("sign-in");
  let deadLink: Fault | undefined;
  if (secret) {
    history.replaceState(null, "", location.pathname + location.search);
    const redeemed = await ask<{ key: string }>("sign-in", {}, encodeURIComponent(secret));
    if (redeemed.ok) localStorage.setItem(STORED_KEY, redeemed.data.key);
    deadLink = redeemed.error ?? undefined;
  }
  const key = localStorage.getItem(STORED_KEY) ?? "";
  const reply = await ask<Omit<Session, "key">>("session", {}, key);
  shutOut.set(reply.ok ? null : (deadLink ?? reply.error));
  session.set(reply.ok ? { ...reply.data, key } : null);
}

export async function signOut() {
  await ask("sign-out");
  localStorage.removeItem(STORED_KEY);
  await signIn();
}
