import { isIP } from 'node:net';
import type { NetworkConfig } from '@anthropic-ai/sandbox-runtime';
import type { NetworkRules } from './policy.ts';

export function networkConfig(rules: NetworkRules, writable: string[]): NetworkConfig {
  return {
    allowedDomains: [
      ...rules.hosts,
      ...rules.ports.flatMap((port) => [`localhost:${port}`, `127.0.0.1:${port}`]),
    ],
    deniedDomains: rules.closedPorts.map((port) => `*:${port}`),
    allowAllUnixSockets: process.platform === 'linux',
    // These two are for macOS, where the sandbox has no localhost of its own.
    allowUnixSockets: writable,
    allowLocalBinding: true,
  };
}

/**
 * Whether "any host" covers this one. It covers names only: the library checks that a name does not lead
 * to this machine or to a cloud's metadata service, but lets an address, or `localhost`, through unchecked.
 */
export function isRemoteName(host: string): boolean {
  if (!URL.canParse(`http://${host}`)) return false;
  const name = new URL(`http://${host}`).hostname.replace(/\.+$/, '');
  return !isIP(name) && !name.startsWith('[') && !/(^|\.)localhost$/.test(name);
}

/** The entry for `allowHosts` that would fix the refusal in this line of the library's log, if one can. */
export function refusedHost(line: string): string | undefined {
  const [, host, port] = /^deny network-outbound (\S+):(\d+) \(user denied\)$/.exec(line) ?? [];
  if (!host) return undefined;
  if (isRemoteName(host)) return host.toLowerCase();
  return isIP(host) === 6 ? `[${host}]:${port}` : `${host}:${port}`;
}

const SEATBELT_LOCALHOST = '(allow network-outbound (remote ip "localhost:*"))';

/** On macOS, letting tests listen opens all of localhost. This closes ports again: the last rule wins. */
export function closeLocalPorts(wrappedCommand: string, ports: number[]): string {
  if (!wrappedCommand.includes(SEATBELT_LOCALHOST)) {
    throw new Error("Belay's own ports could not be closed in the sandbox's profile.");
  }
  const denials = ports.map((port) => `(deny network-outbound (remote ip "localhost:${port}"))`);
  return wrappedCommand.replace(SEATBELT_LOCALHOST, [SEATBELT_LOCALHOST, ...denials].join('\n'));
}
