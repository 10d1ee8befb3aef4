// Calls the public API as Connect JSON. The token travels in a header, never in a cookie.

import { namespace } from "./routes.js";
import { endSession, session } from "./session.js";

export async function call(method, request = {}, { signal, token = session.token } = {}) {
  const response = await fetch(`worldgate.v1.${method}`, {
    method: "POST",
    headers: {
      authorization: `Bearer ${encodeHeader(token)}`,
      "connect-protocol-version": "1",
      "content-type": "application/json",
      "worldgate-namespace": encodeHeader(namespace()),
    },
    body: JSON.stringify(request),
    credentials: "same-origin",
    signal,
  }).catch((error) => {
    throw signal?.aborted ? error : Object.assign(new Error("The gateway cannot be reached."), { code: "unavailable" });
  });
  if (response.ok) return response.json();
  const { code = "unavailable", message = `The gateway answered ${response.status}.` } = await response
    .json()
    .catch(() => ({}));
  if (code === "unauthenticated" && token === session.token) endSession(message);
  throw Object.assign(new Error(message), { code });
}

// What a header cannot hold would fail in the browser. This way the gateway says what is wrong with it.
const encodeHeader = (text) => text.replace(/[^ -~]/gu, "?");

export const requestId = () => crypto.getRandomValues(new BigUint64Array(2)).join("-");

/** Up to `size` items from `cursor` on. A page of the API can be short, or empty, before the end. */
export async function fetchPage(method, request, field, { cursor, size, descending, signal }) {
  const items = [];
  for (let hasMore = true; ;) {
    if (!hasMore || items.length >= size) return { items, next: hasMore ? cursor : "" };
    const page = { cursor, limit: size - items.length, descending };
    const response = await call(method, { ...request, page }, { signal });
    items.push(...(response[field] ?? []));
    ({ cursor, hasMore = false } = response.page ?? {});
  }
}
