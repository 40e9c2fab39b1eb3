// The user's settings for their package managers and git. Commands get them without the credentials.
import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';

const FILES = [
  '.npmrc',
  '.yarnrc',
  '.yarnrc.yml',
  '.bunfig.toml',
  '.config/pnpm/rc',
  '.pip/pip.conf',
  '.config/pip/pip.conf',
  '.config/uv/uv.toml',
  '.config/go/env',
  '.cargo/config.toml',
  '.m2/settings.xml',
  '.gradle/gradle.properties',
  '.gradle/init.gradle',
  '.config/mise/config.toml',
  '.gitconfig',
  '.config/git/config',
];

/** Files of nothing but credentials, which package managers read. Only a setup gets them. */
export const CREDENTIAL_FILES = [
  '.netrc',
  '.cargo/credentials.toml',
  '.m2/settings-security.xml',
  '.local/share/uv/credentials',
];

const SECRET_WORD = 'auth(?!or)|token|pass(?:w|phrase|\\b)|pwd|secret|credential|header|key\\b';
const SETTING = /^\s*(?:#\s*|;\s*)?(?<name>"[^"]*"|[^\s=]+?)\s*(?:=|:\s|\s)\s*(?<value>.*)$/;
const SECRET_NAME = new RegExp(SECRET_WORD, 'i');
/** As in a credential helper that is written inline, or a table on one line. */
const INLINE_SECRET = /(token|password)\s*=\s*["']?(?<secret>[^\s"',;}]+)/i;
const SECRET_ELEMENT = new RegExp(`<([\\w.-]*(?:${SECRET_WORD})[\\w.-]*)>([^<]*)</\\1>`, 'gi');
/** A login may be an email address. With SSH it is no secret. */
const URL_CREDENTIALS = /(?<=(?<!ssh):\/\/)([^\s/"']+)@/g;
const GROOVY_SECRET = new RegExp(`((${SECRET_WORD})[\\w]*[\\s=(:]+)(["'])(.*?)\\3`, 'gi');
/** A Gradle build fails if a property that it names is missing. */
const PLACEHOLDER = 'withheld';
/** Gradle's other properties have names of the user's choosing, and are mostly credentials. */
const GRADLE_SETTING = /^(org\.gradle|systemProp|kotlin|android)\./;
const PLAIN_VALUE = /^(https?:\/\/[^?]*|true|false)$/;

export interface SettingsFile {
  /** Relative to the home. */
  path: string;
  /** Without the credentials. */
  text: string;
  /** The settings that were taken out. */
  withheld: { name: string; value: string }[];
}

export function readSettings(userHome: string): SettingsFile[] {
  return FILES.filter((path) => statSync(join(userHome, path), { throwIfNoEntry: false })?.isFile()).map(
    (path) => redact(path, new TextDecoder().decode(readFileSync(join(userHome, path)))),
  );
}

export function hasCredentials(userHome: string): boolean {
  return (
    CREDENTIAL_FILES.some((path) => existsSync(join(userHome, path))) ||
    readSettings(userHome).some(({ withheld }) => withheld.length > 0)
  );
}

export function redact(path: string, original: string): SettingsFile {
  const withheld: SettingsFile['withheld'] = [];
  const withhold = (name: string, value: string): string => {
    withheld.push({ name, value: value.trim().replace(/^["']|["']$/g, '') });
    return '';
  };
  const text = original.replace(URL_CREDENTIALS, (_, user: string) =>
    withhold('', user.replace(/^[^:]*:/, '')),
  );
  if (path.endsWith('.xml')) {
    const open = text
      .replace(/<!\[CDATA\[(.*?)\]\]>/gs, (_, value: string) =>
        value.replaceAll('&', '&amp;').replaceAll('<', '&lt;'),
      )
      .replace(SECRET_ELEMENT, (_, name: string, value: string) => withhold(name, value))
      .replace(/<value>([^<]*)<\/value>/g, (_, value: string) => withhold('', value))
      .replace(/<!--.*?-->|<servers>.*?<\/servers>/gs, '');
    return { path, text: open, withheld };
  }
  if (path.endsWith('.gradle')) {
    const hide = (_: string, lead: string, name: string, quote: string, value: string): string =>
      `${withhold(name, value)}${lead}${quote}${PLACEHOLDER}${quote}`;
    return { path, text: text.replace(GROOVY_SECRET, hide), withheld };
  }
  let section = '';
  const lines = text.split(/\r?\n/).map((line) => {
    const { name = '', value = '' } = SETTING.exec(line)?.groups ?? {};
    if (line.trim().startsWith('[')) section = line.trim();
    if (name.startsWith('[')) return line;
    const inline = INLINE_SECRET.exec(value)?.groups?.secret;
    const isProperty = path.endsWith('.properties') && name && !GRADLE_SETTING.test(name);
    if (isProperty && PLAIN_VALUE.test(value.trim())) return line;
    if (isProperty) return /^\s*#/.test(line) ? '' : `${withhold(name, value)}${name}=${PLACEHOLDER}`;
    const isVariable = path.includes('mise') && section === '[env]' && value;
    // The part after the last colon, since a registry's scope or address can be any word.
    const isSecret = SECRET_NAME.test(name.replace(/^.*:(?=.)/, '')) && value;
    return inline || isVariable || isSecret ? withhold(name, inline ?? value) : line;
  });
  return { path, text: lines.join('\n'), withheld };
}
