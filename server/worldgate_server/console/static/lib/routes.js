// An address is `#/<section>/<id>?<query>`. It holds all that a page shows, so it can be shared.

export function currentRoute() {
  const [, section, id, query] = location.hash.match(/^#?\/?([^/?]*)\/?([^?]*)\??(.*)$/);
  return {
    section,
    id: new URLSearchParams(`id=${id.replace(/[+&]/g, encodeURIComponent)}`).get("id"),
    query: new URLSearchParams(query),
  };
}

export const namespace = () => currentRoute().query.get("namespace") || "default";

/** An address in the present namespace, unless `query` names another. */
export function link(section, id = "", query = {}) {
  const all = Object.entries({ namespace: namespace(), ...query });
  const kept = all.filter(([name, value]) => value && !(name === "namespace" && value === "default"));
  return `#/${section}${id && `/${encodeURIComponent(id)}`}${kept.length ? `?${new URLSearchParams(kept)}` : ""}`;
}

/** Changes the query without leaving the page. */
export function remember(changes) {
  const { section, id, query } = currentRoute();
  history.replaceState(null, "", link(section || "runs", id, { ...Object.fromEntries(query), ...changes }));
}
