import { someOf } from '../../workflows/protocol/text.ts';
import { sha256 } from '../system/hash.ts';

const LONGEST_NAME = 80;
const PATHS_NAMED = 5;

/**
 * Makes an id safe as one segment of a ref or a path. If that changes it, a hash is added so that different ids
 * stay different.
 */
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
  return someOf(paths, PATHS_NAMED);
}
