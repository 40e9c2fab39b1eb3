import { BlockList, isIP } from 'node:net';
import { restriction } from '../../permissions/decision.ts';
import type { Policy } from '../../permissions/policy.ts';
import { parseRule } from '../../permissions/rule.ts';
import { wildcard } from '../../permissions/wildcards.ts';

const LOOPBACK = ['127.0.0.0/8', '::1/128'];
/** This machine, its networks, cloud metadata services, and what is not one host at all. */
const PRIVATE = [
  ...LOOPBACK,
  ...['0.0.0.0/8', '10.0.0.0/8', '100.64.0.0/10', '169.254.0.0/16', '172.16.0.0/12', '192.168.0.0/16'],
  ...['168.63.129.16/32', '192.0.0.0/24', '198.18.0.0/15', '224.0.0.0/3'],
  ...['::/96', '64:ff9b:1::/48', 'fc00::/7', 'fe80::/9', 'ff00::/8'],
];
/** Such as `10.0.0.5`, `10.0.*` or `[::1]`. */
const ADDRESS_PATTERN = /^(\d+\.[\d.*]+|\[.*\])$/;

export const isPrivate = rangeMatcher(PRIVATE);
const isLoopback = rangeMatcher(LOOPBACK);

/** The address that a URL's host is, if it is not a name. */
export function addressIn({ hostname }: URL): string | undefined {
  const bare = hostname.replace(/^\[|\]$/g, '');
  return isIP(bare) ? bare : undefined;
}

/** Whether the URL itself shows that it leads to a private address. */
export function isPlainlyPrivate(url: URL): boolean {
  const address = addressIn(url);
  return address ? isPrivate(address) : url.hostname === 'localhost';
}

export function portOf(url: URL): number {
  return Number(url.port) || (url.protocol === 'https:' ? 443 : 80);
}

/**
 * Why `url` may not be fetched from `address`, if it may not. Whoever owns a name decides where it leads, so
 * a rule for the name, or for every host, does not open a private address.
 */
export function addressProblem(
  url: URL,
  address: string,
  policy: Policy,
  allowPorts: number[],
): string | undefined {
  if (!isPrivate(address)) return undefined;
  const host = isIP(address) === 6 ? `[${address}]` : address;
  const restricted = restriction('fetch', host, undefined, policy);
  if (restricted) return restricted.reason;

  const patterns = allowedHosts(policy);
  const isNamed = patterns.some((pattern) => ADDRESS_PATTERN.test(pattern) && wildcard(pattern)(host));
  const isOwnMachine = isLoopback(address) && isPlainlyPrivate(url);
  const isOpenLocally =
    allowPorts.includes(portOf(url)) || (url.hostname === 'localhost' && patterns.includes('localhost'));
  if (isNamed || (isOwnMachine && isOpenLocally)) return undefined;
  const subject = addressIn(url) ? `${host} is` : `${url.hostname} leads to ${host}, which is`;
  return `${subject} a private address. Only the user can open it, with the rule fetch(${host}) in permissions.allow.`;
}

/** What the configuration allows. An answer to a request is not enough. */
function allowedHosts({ rules, allowHosts }: Policy): string[] {
  const ruled = rules.allow
    .map(parseRule)
    .flatMap(({ kind, pattern }) => (kind === 'fetch' && pattern) || []);
  return [...ruled, ...allowHosts].map((pattern) => pattern.toLowerCase());
}

/** An IPv4 range also covers its addresses when they are written as IPv6. */
function rangeMatcher(ranges: string[]): (address: string) => boolean {
  const family = (address: string) => (isIP(address) === 6 ? 'ipv6' : 'ipv4');
  const list = new BlockList();
  for (const [network = '', bits] of ranges.map((range) => range.split('/')))
    list.addSubnet(network, Number(bits), family(network));
  return (address) => list.check(address, family(address));
}
