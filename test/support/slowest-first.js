// Jest has no timings in a fresh clone, and starts with the largest files. But some of the slowest are small, and one
// that starts last leaves the other worker idle for minutes.
import { statSync } from 'node:fs';

/** The files that take far longer than their size suggests. */
const SLOW =
  /\/test\/(toolchains\/.*|proof\/.*|upgrade\/.*|servers\/(llama|litellm)|forges\/cluster|chaos\/chaos)\.test\.ts$/;

const isSlow = ({ path }) => Number(SLOW.test(path));
const sizeOf = ({ path }) => statSync(path).size;

/** A `testSequencer` for jest. */
export default class SlowestFirst {
  sort(files) {
    return files.toSorted((one, other) => isSlow(other) - isSlow(one) || sizeOf(other) - sizeOf(one));
  }

  /** Jest requires it, but this order needs no timings. */
  cacheResults() {}
}
