/** Where the gateway is and who calls it: from the environment, then from a `worldgate dev` in this folder. */
import { existsSync, readFileSync } from "node:fs";
import type { SecureClientSessionOptions } from "node:http2";

export interface Endpoint {
  address: string;
  headers: Record<string, string>;
  tls: SecureClientSessionOptions | undefined;
}

const DEFAULT_ADDRESS = "127.0.0.1:7410";
const FLOW_ROUTE = "/.well-known/workflow/v1/flow";

const variable = (name: string): string => process.env[name]?.trim() ?? "";
const textOf = (path: string): string => (existsSync(path) ? readFileSync(path, "utf8").trim() : "");

/** Read anew for each connection, as `worldgate dev` may have restarted. */
export function endpoint(): Endpoint {
  const devAddress = textOf(".worldgate/address");
  const address = variable("WORLDGATE_ADDRESS") || devAddress || DEFAULT_ADDRESS;
  if (!/^[^/@\s]+:\d+$/.test(address) || !URL.canParse(`http://${address}`)) {
    throw new Error(`WORLDGATE_ADDRESS is the gateway's gRPC host:port, such as ${DEFAULT_ADDRESS}, not a URL.`);
  }
  const isDev = address.toLowerCase().replace("localhost:", "127.0.0.1:") === devAddress;
  const token = headerValue("WORLDGATE_TOKEN") || (isDev ? textOf(".worldgate/token") : "");
  const headers = {
    "worldgate-namespace": headerValue("WORLDGATE_NAMESPACE") || "default",
    ...(token && { authorization: `Bearer ${token}` }),
  };
  return { address, headers, tls: tls() };
}

function headerValue(name: string): string {
  if (/[^ -~]/.test(variable(name))) throw new Error(`${name} must be printable ASCII.`);
  return variable(name);
}

function tls(): SecureClientSessionOptions | undefined {
  const [ca, cert, key] = ["CA", "CLIENT_CERT", "CLIENT_KEY"]
    .map((name) => variable(`WORLDGATE_TLS_${name}`))
    .map((path) => (path ? readFileSync(path) : undefined));
  if (!cert !== !key) {
    throw new Error("Mutual TLS needs both WORLDGATE_TLS_CLIENT_CERT and WORLDGATE_TLS_CLIENT_KEY.");
  }
  return ca || cert || /^(1|true|yes|on)$/i.test(variable("WORLDGATE_TLS")) ? { ca, cert, key } : undefined;
}

/** A World cannot see which workflows its server has, so the package's name keeps applications apart. */
export function application(): string {
  return variable("WORLDGATE_APPLICATION") || JSON.parse(textOf("package.json") || "{}").name || "default";
}

export function concurrency(): number {
  const count = Number(variable("WORLDGATE_CONCURRENCY") || 100);
  if (!Number.isSafeInteger(count) || count < 1) {
    throw new Error("WORLDGATE_CONCURRENCY must be a whole number above zero.");
  }
  return count;
}

/** The route on which this application's server runs its workflows. */
export function flowUrl(): URL {
  const port = variable("PORT");
  const base = variable("WORKFLOW_LOCAL_BASE_URL") || (port && `http://localhost:${port}`);
  if (!/^https?:\/\//i.test(base) || !URL.canParse(base)) {
    throw new Error(
      `The worker needs to know which server has ${FLOW_ROUTE}. ` +
        "Set PORT, or set WORKFLOW_LOCAL_BASE_URL to a URL such as http://localhost:3000.",
    );
  }
  return new URL(base.replace(/\/+$/, "") + FLOW_ROUTE);
}
