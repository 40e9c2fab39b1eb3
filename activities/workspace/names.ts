import { sha256 } from '../system/hash.ts';

const LONGEST_NAME = 80;
const PATHS_NAMED = 5;

/** An id as one part of a ref or a path. Where that loses anything, a hash keeps different ids apart. */
export function escapeId(id: string): string {
  const plain = id.replace(/^-|[^\w-]/g, '_').slice(0, LONGEST_NAME);
  return plain && plain === id ? id : `${plain}-${sha256(id).slice(0, 8)}`;
}

export function branchName(id: string): string {
  return `belay/${escapeId(id)}`;
}

export function sessionRef(id: string, name: string): string {
  return `refs/belay/${escapeId(id)}/${name}`;
}

/** The first few paths, for a message. */
export function somePaths(paths: string[]): string {
  const more = paths.length - PATHS_NAMED;
  return paths.slice(0, PATHS_NAMED).join(', ') + (more > 0 ? ` and ${more} more` : '');
}
