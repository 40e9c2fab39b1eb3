import { TEXT_LIMITS } from '../../../workflows/protocol/status.ts';
import { clip } from '../../../workflows/protocol/text.ts';
import type { ImageBlock } from '../../model/types.ts';
import { sha256 } from '../../system/hash.ts';
import { maskSecrets } from '../../system/secrets.ts';
import { getJson, ifDamaged, putJson, type Store } from '../store.ts';
import { clipOutput } from './clip-output.ts';
import { findFailureLines } from './failure-lines.ts';
import { saveOutput } from './outputs.ts';

/** What the model gets of one result. It can read the rest. */
const RESULT_CHARACTERS = 30_000;
const LINES_COMPARED = 20;

interface Writer {
  store: Store;
  /** Values to mask in anything that is stored. */
  secrets: () => string[];
}

/** A result or a note that waits in the store for the next model call. */
export interface StoredResult {
  version: 1;
  text: string;
  isError?: boolean;
  images?: ImageBlock[];
  /** The paths that the call worked on. Instruction files above them come along with the result. */
  paths?: string[];
}

/** Masks secrets, and keeps the whole of a long text where the model can reach it. */
export async function storeResult(
  work: Writer,
  result: Omit<StoredResult, 'version'>,
): Promise<{ stored: string; text: string }> {
  let text = maskSecrets(result.text, work.secrets());
  if (text.length > RESULT_CHARACTERS)
    text = clipOutput(text, RESULT_CHARACTERS, await saveOutput(work.store, text), result.isError);
  return { stored: await putJson(work.store, { version: 1, ...result, text }), text };
}

/** A lost result is no reason to hold up the session: the model can look again. */
export async function readResult(store: Store, hash: string): Promise<StoredResult> {
  const result = await getJson<StoredResult>(store, hash).catch(ifDamaged);
  return result ?? { version: 1, isError: true, text: 'This ran, but its result is damaged in the store.' };
}

/** The detail of a request: clipped for the workflow, with the whole in the store if that loses anything. */
export async function storeDetail(work: Writer, text: string): Promise<{ detail: string; whole?: string }> {
  const masked = maskSecrets(text, work.secrets());
  if (masked.length <= TEXT_LIMITS.detail) return { detail: masked };
  return { detail: clip(masked, TEXT_LIMITS.detail), whole: await work.store.putContent(masked) };
}

/** Equal for two outputs that differ only in how long things took, and when. */
export function fingerprint(text: string): string {
  const timings =
    /\b\d[\d.]{0,20} ?(?:ms|s|sec|seconds)\b|duration\w*:? [\d.]+|\b\d\d[:_]\d\d[:_]\d\d(?:[._]\d+)?/gi;
  return sha256(text.replace(timings, '')).slice(0, 12);
}

/**
 * The `fingerprint` of named checks that have failed on another machine. Their logs differ in much besides timings, so
 * only the lines that tell of a failure count, in any order and without their ids and numbers.
 */
export function fingerprintFailures(names: string[], logs: string[]): string {
  const failures = logs.map((log) =>
    findFailureLines(log, { start: 0, end: log.length })
      .slice(0, LINES_COMPARED)
      .map(({ start, end }) => log.slice(start, end).replace(/\w+/g, (word) => (/\d/.test(word) ? '' : word)))
      .sort(),
  );
  return fingerprint(JSON.stringify([names, failures]));
}
