// Whether an IP address lies on the public internet.
import { BlockList, isIP } from "node:net";

export type AddressKind = "loopback" | "link-local" | "private" | "public";

/** An unspecified address reaches this machine. Reserved and multicast ranges count as private. */
const RANGES: [AddressKind, string][] = [
  ["loopback", "127.0.0.0/8 0.0.0.0/32 ::/127"],
  ["link-local", "169.254.0.0/16 fe80::/10"],
  ["private", "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 172.16.0.0/12 192.0.0.0/24 192.168.0.0/16"],
  ["private", "198.18.0.0/15 224.0.0.0/3 ::/96 64:ff9b:1::/48 2001::/32 fc00::/7 fe00::/7"],
];

const familyOf = (address: string): "ipv4" | "ipv6" => (isIP(address) === 4 ? "ipv4" : "ipv6");

const LISTS = RANGES.map(([kind, ranges]) => {
  const list = new BlockList();
  for (const [start = "", bits] of ranges.split(" ").map((range) => range.split("/"))) {
    list.addSubnet(start, Number(bits), familyOf(start));
  }
  return { kind, list };
});

/** These carry an IPv4 address: the mapped form, NAT64 and 6to4. */
const CARRIERS = [
  /^(?:0:){5}ffff:(\w+):(\w+)$/,
  /^64:ff9b:(?:0:){4}(\w+):(\w+)$/,
  /^2002:(\w+):(\w+)/,
];

/** With all eight groups, each as short as it can be. */
function writtenOut(address: string): string {
  const usual = new URL(`http://[${address}]`).hostname.slice(1, -1);
  const [head = [], tail = []] = usual.split("::").map((half) => half.split(":").filter(Boolean));
  const zeros = Array.from({ length: 8 - head.length - tail.length }, () => "0");
  return [...head, ...zeros, ...tail].join(":");
}

function carriedAddress(address: string): string | undefined {
  const groups = writtenOut(address);
  const halves = CARRIERS.map((carrier) => carrier.exec(groups)).find(Boolean);
  const bytesOf = (half: string): number[] => [parseInt(half, 16) >> 8, parseInt(half, 16) & 255];
  return halves?.slice(1).flatMap(bytesOf).join(".");
}

/** What is no address at all counts as private. */
export function kindOfAddress(given: string): AddressKind {
  const unscoped = given.replace(/%.*/, "");
  if (isIP(unscoped) === 0) return "private";
  const address = (isIP(unscoped) === 6 && carriedAddress(unscoped)) || unscoped;
  return LISTS.find(({ list }) => list.check(address, familyOf(address)))?.kind ?? "public";
}
