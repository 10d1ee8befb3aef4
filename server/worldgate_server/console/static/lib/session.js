// The token lasts as long as the tab. Tabs hand it to each other, so a shared link opens signed in.

const tabs = new BroadcastChannel("worldgate-session");
let onChange;

export const session = { token: sessionStorage.getItem("token") ?? "", problem: "" };

function use(token, problem = "") {
  Object.assign(session, { token, problem });
  if (token) sessionStorage.setItem("token", token);
  else sessionStorage.removeItem("token");
}

function takeTokenFromAddress() {
  const token = location.hash.startsWith("#token=") && new URLSearchParams(location.hash.slice(1)).get("token");
  if (!token) return;
  history.replaceState(null, "", "#/runs");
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
