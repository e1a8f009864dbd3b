// The parts of a URL. They are kept apart from proxy.ts, which is loaded only when needed.
export const PROXY_CODE = "BR0AGENT_PROXY";

/** Without the brackets that an IPv6 address has in a URL. */
export function bare(host: string): string {
  return host.replace(/^\[|\]$/g, "");
}

export function portOf(url: URL): string {
  return url.port || (url.protocol === "https:" ? "443" : "80");
}

export function isLoopback({ hostname }: URL): boolean {
  return /^(127\.\d+\.\d+\.\d+|0\.0\.0\.0|\[::1?\]|\[::ffff:7f\w\w:\w+\]|(.*\.)?localhost\.?)$/.test(
    hostname,
  );
}
