import { posix } from 'node:path';
import type { Environment } from '../system/home.ts';

const ADDRESS = 'https?://[^\\s"\'<>,|)]+';
const IN_SETTINGS = new RegExp(
  `^(?!\\s*[#;]).*(registr|index|proxy|find-links|distributionUrl).*$|^\\s+${ADDRESS}`,
  'gim',
);
const IN_MAVEN = /<(mirror|repository|pluginRepository)>.*?<\/\1>/gs;

/** By a file's name, the parts of it that name registries. A lock file also names sponsors and git hosts, which are none. */
const SOURCES: [name: RegExp, parts: RegExp][] = [
  [/^(package-lock|npm-shrinkwrap)\.json$/, /"resolved": "http.*/g],
  [/^yarn\.lock$/, /^ +resolved "http.*/gm],
  [/^pnpm-lock\.yaml$/, /tarball: http[^}]*/g],
  [/^(uv|poetry)\.lock$/, /\b(registry|url) = "http[^"]*/g],
  [/^Cargo\.lock$/, /^source = "sparse\+.*/gm],
  [/^requirements.*\.txt$/, /^-(i|f|-(extra-)?index-url|-find-links)\b.*/gm],
  [/^(pyproject|uv)\.toml$/, /^((extra-)?index-)?url *=.*/gm],
  [/^(pom|settings)\.xml$/, IN_MAVEN],
  [/\.gradle(\.kts)?$/, /\bmaven\s*[({][^}]*/g],
  [
    /^(\.npmrc|\.yarnrc(\.yml)?|\.bunfig\.toml|rc|pip\.conf|env|config\.toml|(gradle|maven)-wrapper\.properties)$/,
    IN_SETTINGS,
  ],
];

const VARIABLES =
  /^(npm_config_registry|YARN_.*REGISTRY.*|COREPACK_NPM_REGISTRY|(PIP|UV)_.*INDEX.*|GOPROXY|CARGO_REGISTRIES_.*_INDEX)$/i;

export function namesRegistries(path: string): boolean {
  return SOURCES.some(([name]) => name.test(posix.basename(path)));
}

export function registriesInFile(path: string, text: string): string[] {
  const [, parts] = SOURCES.find(([name]) => name.test(posix.basename(path))) ?? [];
  const found =
    (parts && text.replace(/<distributionManagement>.*?<\/distributionManagement>/s, '').match(parts)) ?? [];
  // A proxy would lead anywhere, and a git host or an archive on one is no registry.
  const isRegistry = (part: string): boolean =>
    !/https?[-_]?proxy|^\s*proxy|\.git\b|\/(archive|tar\.gz)\//i.test(part);
  return hostsIn(found.filter(isRegistry).join('\n').replaceAll('\\:', ':'));
}

export function registriesInEnvironment(env: Environment): string[] {
  return Object.entries(env).flatMap(([name, value = '']) => (VARIABLES.test(name) ? hostsIn(value) : []));
}

/** The hosts of the addresses in `text`, with the port where that is not a usual one. */
export function hostsIn(text: string): string[] {
  const urls = text.match(new RegExp(ADDRESS, 'g')) ?? [];
  const hosts = urls.filter((url) => URL.canParse(url)).map((url) => new URL(url).host);
  return [...new Set(hosts)].filter((host) => /^[\w.-]+(:\d+)?$/.test(host) && /[.:]/.test(host));
}
