import { uuid4 } from '@temporalio/workflow';

// A key names a piece of work, which is done once however often it is asked for. It is made of the step and the
// call, so another build finds the same work under it, even if it asks in another order or for more besides.

export interface Keys {
  /** New whenever a session starts from a step, since it may have been at that step before. */
  life: string;
  /** How the keys of the present step begin. A campaign has only one step. */
  stem: string;
  /** How often each activity has finished in this step. */
  finished: Partial<Record<string, number>>;
}

interface HasKeys {
  keys: Keys;
}

export function newKeys(): Keys {
  const life = uuid4();
  return { life, stem: life, finished: {} };
}

export function useKeysOfStep({ keys }: HasKeys, step: number): void {
  keys.stem = `${keys.life}-${step}`;
  keys.finished = {};
}

/** The key of the next call of `name` in this step. `subject` tells apart calls that could take each other's place. */
export function keyOf({ keys }: HasKeys, name: string, subject?: string | number): string {
  const repeat = keys.finished[name];
  return `${keys.stem}-${name.toLowerCase()}${subject === undefined ? '' : `_${subject}`}${repeat ? `.${repeat}` : ''}`;
}

/** The next call of `name` is new work, such as a second try of a flaky check. */
export function markFinished({ keys }: HasKeys, name: string): void {
  keys.finished[name] = (keys.finished[name] ?? 0) + 1;
}

/** Gives up unfinished work, so that what follows cannot find its outcome. */
export function renewKeys(holder: HasKeys): void {
  holder.keys = newKeys();
}
