// Commands get a read-only home of links, so that each tool finds its settings in the usual place, less the credentials.
import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { isInside } from '../../permissions/paths.ts';
import { isHiddenInHome } from '../../toolchains/home.ts';
import { CREDENTIAL_FILES, readSettings } from '../../toolchains/settings.ts';
import type { FileRules } from './policy.ts';

/** Tools that write under the home, whatever the environment says. */
const PRIVATE = { '.cache': '.', '.m2/repository': 'maven/repository', '.m2/wrapper': 'maven/wrapper' };

const MAVEN_SETTINGS = '.m2/settings.xml';

/** Makes or updates the commands' home. Returns what the sandbox has to hide and to open of the user's. */
export function prepareHome(files: FileRules, proxyPort: number): { hidden: string[]; readable: string[] } {
  const { home, userHome, cache, credentials } = files;
  const names = existsSync(userHome) ? readdirSync(userHome) : [];
  const settings = readSettings(userHome);
  const secret = credentials
    ? [...settings.map(({ path }) => path), ...CREDENTIAL_FILES].map((path) => join(userHome, path))
    : [];
  const opened = [...files.readable, ...files.writable, ...secret].filter(
    (path) => isHiddenInHome(userHome, path) && existsSync(path),
  );

  mkdirSync(home, { recursive: true });
  const taken: string[] = [];
  /** Nothing is placed below a link, which would put it in the user's own folder. */
  function place(path: string, make: (at: string) => void): void {
    if (taken.some((other) => isInside(other, path) || isInside(path, other))) return;
    taken.push(path);
    for (const step of ancestors(path).map((name) => join(home, name))) {
      if (lstatSync(step, { throwIfNoEntry: false })?.isSymbolicLink()) rmSync(step);
    }
    mkdirSync(dirname(join(home, path)), { recursive: true });
    rmSync(join(home, path), { recursive: true, force: true });
    make(join(home, path));
  }
  for (const [path, target] of Object.entries(PRIVATE))
    place(path, (at) => symlinkSync(join(cache, target), at));
  const maven = settings.find(({ path }) => path === MAVEN_SETTINGS);
  const own = maven && (credentials ? readFileSync(join(userHome, maven.path), 'utf8') : maven.text);
  place(MAVEN_SETTINGS, (at) => writeFileSync(at, withProxy(own, proxyPort), { mode: 0o600 }));
  const visible = names.filter((name) => !name.startsWith('.'));
  for (const path of [...visible, ...opened.map((path) => relative(userHome, path)).sort()]) {
    place(path, (at) => symlinkSync(join(userHome, path), at));
  }
  for (const { path, text } of settings) place(path, (at) => writeFileSync(at, text));

  const closed = names.filter((name) => name.startsWith('.')).map((name) => join(userHome, name));
  return { hidden: closed.filter((path) => !opened.includes(path)), readable: [home, ...secret] };
}

/** Maven takes a proxy's password from its settings alone. The sandbox library puts it in these variables. A local repository of the user's own would be read-only. */
function withProxy(settings = '<settings/>', port: number): string {
  const login =
    '<username>${env.CLOUDSDK_PROXY_USERNAME}</username><password>${env.CLOUDSDK_PROXY_PASSWORD}</password>';
  const proxies = ['https', 'http'].map(
    (protocol) =>
      `<proxy><id>${protocol}</id><protocol>${protocol}</protocol><host>localhost</host><port>${port}</port>${login}<nonProxyHosts>localhost|127.0.0.1</nonProxyHosts></proxy>`,
  );
  return settings
    .replace(
      /<!--.*?-->|<localRepository>.*?<\/localRepository>|<proxies\s*\/>|<proxies>.*?<\/proxies>/gs,
      '',
    )
    .replace(/(<settings\b[^>]*)\/>/, '$1></settings>')
    .replace('</settings>', () => `<proxies>${proxies.join('')}</proxies></settings>`);
}

function ancestors(path: string): string[] {
  return dirname(path) === '.' ? [] : [...ancestors(dirname(path)), dirname(path)];
}
