import type { Environment } from './home.ts';

/** With these a command could spend the user's money, or answer its own requests. */
const NEVER_PASSED =
  /^(ANTHROPIC_(.*_)?(KEY|TOKEN|HEADERS|WORKSPACE_ID)|OPENAI_API_KEY|BELAY_STORE_URL|TEMPORAL_.*)$/i;

const SECRET_NAME =
  /SECRET|PASSW(OR)?D|PASSPHRASE|CREDENTIAL|(TOKEN|(API|ACCESS|PRIVATE)KEY)S?(_|$)|(^|_)(KEYS?|PASS|PAT|AUTH|AUTHORIZATION|COOKIE|DSN|JWT|WEBHOOK|HEADERS)(_|$)|_PWD$|CONNECTION_?STRING/i;

/** Named like a secret, but git refuses to run when one of its numbered settings is missing. */
const NOT_SECRET = /^GIT_CONFIG_KEY_\d+$/;

/** A variable that says where a secret is, or whose it is. */
const POINTER_NAME = /_(FILE|PATH|DIR|SOCK|USER|USERNAME)$|^GOOGLE_APPLICATION_CREDENTIALS$/i;

const URL_PASSWORD = /:\/\/[^\s/:]*:([^\s/]+)@/g;

export interface SplitEnvironment {
  /** What commands get. */
  passed: Record<string, string>;
  /** The names of the variables that they do not get. */
  withheld: string[];
  /** Values to mask in output, whether or not they were passed. */
  secrets: string[];
}

/** Keeps secrets from commands, except those that `passEnv` names. */
export function splitEnvironment(env: Environment, passEnv: readonly string[]): SplitEnvironment {
  const passed: Record<string, string> = {};
  const withheld: string[] = [];
  const secrets = new Set<string>();

  for (const [name, value] of Object.entries(env)) {
    if (value === undefined) continue;
    const namedSecret = SECRET_NAME.test(name) && !NOT_SECRET.test(name);
    const passwords = [...value.matchAll(URL_PASSWORD)].map(([, password = '']) => password);
    const isSecret = namedSecret || passwords.length > 0;

    if (NEVER_PASSED.test(name) || (isSecret && !passEnv.includes(name))) withheld.push(name);
    else passed[name] = value;

    if (isSecret && !POINTER_NAME.test(name)) secrets.add(value.trim());
    for (const password of passwords) secrets.add(password);
  }
  return { passed, withheld: withheld.sort(), secrets: [...secrets] };
}
