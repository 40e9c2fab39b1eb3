import { readdirSync, statSync } from 'node:fs';
import { extname, join } from 'node:path';
import { FileChangeType } from 'vscode-languageserver-protocol/node';
import type { Server } from '../protocol.ts';

// Commands change files behind the server's back. A watcher would report that some time later, whereas a scan before
// each question cannot be late.

/** A stamp for each file, which differs once the file has changed. */
export type Scan = Map<string, string>;

/** Files that mark a folder as a virtualenv or a cache, such as Cargo's `target`. */
const MARKERS = ['pyvenv.cfg', 'CACHEDIR.TAG'];

export function scanFiles(server: Server): Scan {
  const scan: Scan = new Map();
  const isWanted = (name: string): boolean =>
    extname(name).toLowerCase() in server.languages || name.endsWith('.json') || isProjectFile(server, name);
  const folders = ['.'];
  for (const folder of folders) {
    const entries = orNothing(() => readdirSync(folder, { withFileTypes: true })) ?? [];
    if (folder !== '.' && entries.some(({ name }) => MARKERS.includes(name))) continue;
    for (const entry of entries) {
      const path = join(folder, entry.name);
      if (isWanted(entry.name)) scan.set(path, stampOf(path));
      if (entry.isDirectory() && entry.name !== '.git' && entry.name !== 'node_modules') folders.push(path);
    }
  }
  return scan;
}

export function compareScans(before: Scan, after: Scan): { path: string; type: FileChangeType }[] {
  const { Created, Changed, Deleted } = FileChangeType;
  return [...new Set([...before.keys(), ...after.keys()])]
    .filter((path) => before.get(path) !== after.get(path))
    .map((path) => ({ path, type: !before.has(path) ? Created : after.has(path) ? Changed : Deleted }));
}

export function isProjectFile({ projectFiles }: Server, name: string): boolean {
  return projectFiles !== undefined && new RegExp(`^(${projectFiles})$`).test(name);
}

function stampOf(path: string): string {
  const stats = orNothing(() => statSync(path));
  return `${stats?.ino} ${stats?.size} ${stats?.ctimeMs}`;
}

/** A file can go during the scan, and the sandbox closes some. */
function orNothing<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}
