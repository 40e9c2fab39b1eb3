import { splitEnvironment } from './environment.ts';
import type { Environment } from './home.ts';

const VARIABLE = /\$\{([A-Za-z_]\w*)(?::-([^}]*))?\}/g;

/** What a setting may draw on: any secret that it names, except those that Belay never passes on, such as its own keys. */
export function usableVariables(shell: Environment): Map<string, string> {
  return new Map(Object.entries(splitEnvironment(shell, Object.keys(shell)).passed));
}

/** Fills in `${VAR}` and `${VAR:-default}`, and notes each value in `used`. One that is missing is undefined there. */
export function fillIn(text: string, variables: Map<string, string>, used: Environment): string {
  return text.replace(VARIABLE, (_, name: string, fallback?: string) => {
    const value = variables.get(name);
    used[name] = value || (fallback ?? value);
    return used[name] ?? '';
  });
}

/** "the variable X, which is not set", if `used` lacks one. */
export function missingVariable(used: Environment, shell: Environment): string | undefined {
  const missing = Object.keys(used).find((variable) => used[variable] === undefined);
  const cause = missing && shell[missing] === undefined ? 'is not set' : 'Belay never passes on';
  return missing && `the variable ${missing}, which ${cause}`;
}
