import { readdir, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { mayRead } from '../../../permissions/decide.ts';
import { below, resolvePath } from '../../../permissions/paths.ts';
import type { Policy } from '../../../permissions/policy.ts';
import { readText } from '../../../system/text-file.ts';

const MAX_BYTES = 16 * 1024 * 1024;
const MAX_FOLDERS_WALKED = 200;

export const MARKDOWN = /\.md$/i;

export interface TextFile {
  /** From the top of the repository, or from `~`. It never holds the workspace's path, which sessions do not share. */
  name: string;
  /** With links resolved. For a file of the checkout, where it would be in the workspace. */
  path: string;
  text: string;
  /** The user has not committed it, so the workspace lacks it. */
  inCheckout?: boolean;
}

/** `problem` completes "It was left out, because …". Undefined stands for no such file. */
export type Opened = TextFile | { name: string; problem: string } | undefined;

export interface Lookup {
  anyCase: boolean;
  /** Whether to look in the user's checkout for what the workspace lacks. */
  checkout: boolean;
}

/** Reads instruction files as far as the permissions let the agent. It keeps listings, so it serves one turn only. */
export class InstructionFiles {
  private readonly listings = new Map<string, Promise<string[]>>();

  constructor(readonly policy: Policy) {}

  /** `path` is absolute. A repository can make it a link to anything, so the rules are asked where it leads. */
  async open(path: string, { anyCase, checkout }: Lookup): Promise<Opened> {
    const { root, userHome, mountedAt } = this.policy;
    const inRepo = checkout ? below(root, path) : undefined;
    const places = inRepo === undefined ? [path] : [path, join(this.policy.checkout, inRepo)];
    for (const place of new Set(places)) {
      const inCheckout = place !== path;
      const spelled = anyCase ? await this.spell(place) : place;
      const target = await resolvePath(root, spelled, userHome, inCheckout ? undefined : mountedAt).catch(
        () => undefined,
      );
      if (!target || !(await stat(target).catch(() => undefined))?.isFile()) continue;
      // The checkout also holds what was kept from the workspace on purpose, such as `.env`.
      const judged = inCheckout && MARKDOWN.test(target) ? this.inWorkspace(target) : target;
      if (!mayRead(judged, this.policy)) {
        return { name: this.nameOf(path), problem: 'the agent may not read it' };
      }
      return readInstructionFile(target, { name: this.nameOf(judged), path: judged, inCheckout });
    }
    return undefined;
  }

  /** The Markdown files at any depth in a folder of the repository, in any letter case, as paths to `open`. */
  async listMarkdown(folder: string): Promise<string[]> {
    const paths = new Set<string>();
    for (const top of new Set([this.policy.root, this.policy.checkout])) {
      const folders = [await this.spell(join(top, folder))];
      const walked = new Set<string>();
      // The list grows as it is walked. A link may lead back to a folder that has been.
      for (const next of folders) {
        const names = await this.list(next);
        const real = names.length > 0 && (await resolvePath('/', next).catch(() => undefined));
        if (!real || walked.has(real) || !mayRead(this.inWorkspace(real), this.policy)) continue;
        if (walked.add(real).size > MAX_FOLDERS_WALKED) break;
        for (const name of names) {
          if (MARKDOWN.test(name)) paths.add(this.inWorkspace(join(next, name)));
          else folders.push(join(next, name));
        }
      }
    }
    return [...paths].sort();
  }

  nameOf(path: string): string {
    const inHome = below(this.policy.userHome, path);
    return below(this.policy.root, path) ?? (inHome === undefined ? path : `~/${inHome}`);
  }

  private inWorkspace(path: string): string {
    const { root, checkout } = this.policy;
    const inRepo = below(root, path) ?? below(checkout, path);
    return inRepo === undefined ? path : join(root, inRepo);
  }

  /** `path` in the letter case that it has on disk. */
  private async spell(path: string): Promise<string> {
    if ([this.policy.root, this.policy.checkout, '/'].includes(path)) return path;
    const folder = await this.spell(dirname(path));
    const [wanted, names] = [basename(path), await this.list(folder)];
    const found = names.includes(wanted)
      ? wanted
      : names.find((name) => name.toLowerCase() === wanted.toLowerCase());
    return join(folder, found ?? wanted);
  }

  private list(folder: string): Promise<string[]> {
    const listing = this.listings.get(folder) ?? listFolder(folder);
    this.listings.set(folder, listing);
    return listing;
  }
}

/** Empty for what is no folder, or cannot be listed. */
export async function listFolder(folder: string): Promise<string[]> {
  return (await readdir(folder).catch(() => [])).sort();
}

export async function readInstructionFile(
  target: string,
  file: Omit<TextFile, 'text'>,
): Promise<NonNullable<Opened>> {
  const { name } = file;
  try {
    const { size } = await stat(target);
    if (size > MAX_BYTES) return { name, problem: 'it is too large' };
    // The files of /proc claim to be empty, and some never end.
    const text = size === 0 ? '' : (await readText(target)).trim();
    return text.includes('\0') ? { name, problem: 'it is not text' } : { ...file, text };
  } catch {
    return { name, problem: 'it cannot be read' };
  }
}
