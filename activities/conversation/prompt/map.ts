import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import { clip, visible } from '../../../workflows/protocol/text.ts';
import { mayRead } from '../../permissions/decide.ts';
import type { Policy } from '../../permissions/policy.ts';
import type { Repo } from '../../workspace/repo.ts';
import { listFolders, type FolderEntry } from '../../workspace/tree-files.ts';

const MAP_CHARACTERS = 1000;
const LONGEST_LINE = 400;
const SHORTEST_LINE = 60;
const LONGEST_NAME = 60;
/** Each level costs one git process, whatever the size of the repository. */
const LEVELS = 3;
/** These folders are named last, and not opened. */
const MINOR = /^(\..*|node_modules|vendor|third_party)$/s;
const PLAIN_NAME = /^[\p{L}\p{N}_.@/-]+$/u;

/** A campaign's units start from few commits. */
const maps = new LRUCache<string, string>({ max: 100 });

/** The top levels of a commit, a line for each folder, without what the agent may not read. Empty if it has no files. */
export async function mapRepository(repo: Repo, commit: string, policy: Policy): Promise<string> {
  const key = JSON.stringify([repo.root, repo.subfolder, commit, policy.rules, policy.unreadable]);
  const map = maps.get(key) ?? (await drawMap(repo, commit, policy));
  maps.set(key, map);
  return map;
}

async function drawMap(repo: Repo, commit: string, policy: Policy): Promise<string> {
  // A rule such as `secrets/*` hides all that a folder holds, without matching the folder.
  const isVisible = ({ path, isFolder }: FolderEntry): boolean =>
    [path, ...(isFolder ? [join(path, '_')] : [])].every((one) => mayRead(join(policy.root, one), policy));
  const lines: string[] = [];
  let room = MAP_CHARACTERS;
  let folders = [''];
  if (repo.subfolder && isVisible({ path: repo.subfolder, name: '', isFolder: true }))
    folders.push(repo.subfolder);

  for (let level = 0; level < LEVELS && folders.length > 0; level++) {
    const listings = await listFolders(repo, commit, folders);
    const next: string[] = [];
    for (const [index, folder] of folders.entries()) {
      const share = Math.min(LONGEST_LINE, room / (folders.length - index));
      const heading = folder ? `${quote(folder)}/:` : 'Files:';
      const { line, named } = drawLine(heading, listings.get(folder) ?? [], share, isVisible);
      if (named.length === 0) continue;
      lines.push(line);
      room -= line.length + 1;
      next.push(...named.filter((entry) => rank(entry) === 0).map(({ path }) => path));
    }
    folders = next.filter((path) => path !== repo.subfolder).slice(0, Math.max(0, room / SHORTEST_LINE));
  }
  return lines.join('\n');
}

function drawLine(
  heading: string,
  entries: FolderEntry[],
  room: number,
  isVisible: (entry: FolderEntry) => boolean,
): { line: string; named: FolderEntry[] } {
  const named: FolderEntry[] = [];
  let line = heading;
  for (const [index, entry] of entries.toSorted((a, b) => rank(a) - rank(b)).entries()) {
    if (!isVisible(entry)) continue;
    const longer = `${line} ${quote(entry.name)}${entry.isFolder ? '/' : ''}`;
    const rest = ` (+${entries.length - index})`;
    if (longer.length + rest.length >= room) return { line: line + rest, named };
    line = longer;
    named.push(entry);
  }
  return { line, named };
}

/** Folders tell most about a repository, and what is minor least. */
function rank({ name, isFolder }: FolderEntry): number {
  return MINOR.test(name) ? 2 : isFolder ? 0 : 1;
}

/** The map stands in a note of Belay's, where no name may pass for a sentence or close the tag. */
function quote(name: string): string {
  const short = clip(name, LONGEST_NAME);
  return PLAIN_NAME.test(short) ? short : visible(JSON.stringify(short)).replaceAll('<', '\\u003c');
}
