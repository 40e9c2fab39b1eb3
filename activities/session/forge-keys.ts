import type { Environment } from '../system/home.ts';

/** Tokens, and what git needs to sign in. The engine's own environment has none of these. */
const FOR_FORGES = /_TOKEN$|^(SSH_AUTH_SOCK|GIT_ASKPASS)$/;

export function forgeVariables(env: Environment): Environment {
  return Object.fromEntries(Object.entries(env).filter(([name, value]) => value && FOR_FORGES.test(name)));
}

/** What the shells that have run a command know of forges, in memory only. */
export class ForgeKeys {
  #shells: Environment[] = [];

  get size(): number {
    return this.#shells.length;
  }

  add(variables: Environment): void {
    const text = JSON.stringify(variables);
    this.#shells = [variables, ...this.#shells.filter((shell) => JSON.stringify(shell) !== text)];
  }

  /** The first of `names` in the latest shell that has any of them. */
  find(names: string[]): { name: string; value: string } | undefined {
    const found = this.#shells.flatMap((shell) =>
      names.map((name) => ({ name, value: shell[name]?.trim() })),
    );
    return found.find((one): one is { name: string; value: string } => !!one.value);
  }

  /** The latest value of each of `names`. */
  pick(names: string[]): Environment {
    return Object.fromEntries(
      names.flatMap((name) => this.find([name]) ?? []).map(({ name, value }) => [name, value]),
    );
  }
}
