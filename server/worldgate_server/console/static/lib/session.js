// The token lasts as long as the tab. Tabs hand it to each other, so a shared link opens signed in.

import { link } from "./routes.js";

const tabs = new BroadcastChannel("worldgate-session");
let onChange;

export const session = { token: sessionStorage.getItem("token") ?? "", problem: "" };

function use(token, problem = "") {
  Object.assign(session, { token, problem });
  if (token) sessionStorage.setItem("token", token);
  else sessionStorage.removeItem("token");
}

/** The first namespace of a JWT that does not allow the default one. It only picks a page, so it is not verified. */
function homeOf(token) {
  try {
    const { namespaces } = JSON.parse(atob(token.split(".")[1].replaceAll("-", "+").replaceAll("_", "/")));
    return Array.isArray(namespaces) && !namespaces.includes("*") && !namespaces.includes("default") && namespaces[0];
  } catch {
    return "";
  }
}

function takeTokenFromAddress() {
  const given = new URLSearchParams(location.hash.startsWith("#/") ? "" : location.hash.slice(1));
  const token = given.get("token");
  if (!token) return;
  history.replaceState(null, "", link("runs", "", { namespace: given.get("namespace") || homeOf(token) }));
  use(token);
}

export function startSession(listener) {
  onChange = listener;
  takeTokenFromAddress();
  addEventListener("hashchange", takeTokenFromAddress);
  tabs.onmessage = ({ data }) => {
    if (data.wanted && session.token) tabs.postMessage({ token: session.token });
    else if (data.token && !session.token) signIn(data.token);
    else if (data.signedOut) endSession();
  };
  if (!session.token) tabs.postMessage({ wanted: true });
}

export function signIn(token) {
  use(token);
  onChange();
}

export function endSession(problem) {
  use("", problem);
  onChange();
}

export function signOut() {
  tabs.postMessage({ signedOut: true });
  endSession();
}
