// What a person has done so far in the review of one session.
import type { FileDiff } from '../../../../activities/workspace/file-diffs.ts';
import { useKept } from '../kept.ts';
import type { Anchor, Comment } from './comments.ts';
import { versionOf } from './files.ts';

export interface Viewed {
  has: (file: FileDiff) => boolean;
  set: (file: FileDiff, isViewed: boolean) => void;
}

/** A mark is on one version of a file, so it lapses when the file changes again. */
export function useViewed(id: string): Viewed {
  const [versions, change] = useKept<string[]>(`viewed ${id}`, []);
  const marked = new Set(versions);
  return {
    has: (file) => marked.has(versionOf(file)),
    set(file, isViewed) {
      const version = versionOf(file);
      change((all) => (isViewed ? [...all, version] : all.filter((other) => other !== version)));
    },
  };
}

export interface Comments {
  all: Comment[];
  /** Returns the new comment's id. */
  add: (file: FileDiff, anchor: Anchor) => string;
  update: (id: string, changes: Partial<Comment>) => void;
  /** Spares a comment whose text has changed meanwhile, as it may during a send. */
  remove: (comments: Comment[]) => void;
}

/** Each key press is kept, so a comment that is still open is neither lost nor left out of the message. */
export function useComments(id: string, unit: string): Comments {
  const [all, change] = useKept<Comment[]>(`comments ${id}`, []);
  return {
    all,
    add(file, anchor) {
      const id = crypto.getRandomValues(new Uint32Array(2)).join('-');
      const place = { ...anchor, path: file.path, version: versionOf(file), unit };
      change((all) => [...all, { id, ...place, text: '', isEditing: true }]);
      return id;
    },
    update: (id, changes) =>
      change((all) => all.map((one) => (one.id === id ? { ...one, ...changes } : one))),
    remove: (gone) =>
      change((all) => all.filter((one) => !gone.some(({ id, text }) => id === one.id && text === one.text))),
  };
}
