// The logs of failed checks, cut down to what matters and marked as data from outside.
import { stripVTControlCharacters } from 'node:util';
import { TEXT_LIMITS } from '../../workflows/protocol/status.ts';
import { oneLine } from '../../workflows/protocol/text.ts';
import { markAndWarn } from '../session/outside.ts';
import type { InputOf, OutcomeOf, Work } from '../session/work.ts';
import { clipOutput } from '../store/transcript/clip-output.ts';
import { findFailureLines } from '../store/transcript/failure-lines.ts';
import { saveOutput } from '../store/transcript/outputs.ts';
import { storeResult } from '../store/transcript/results.ts';
import { sha256 } from '../system/hash.ts';
import { maskSecrets } from '../system/secrets.ts';
import { onForge } from './access.ts';

const LOGS_READ = 4;
const LOG_CHARACTERS = 6000;
const NAMES = { listed: 50, characters: 60 };
const LINES_COMPARED = 20;

export function readFailures(
  work: Work,
  { target, head }: InputOf<'readFailures'>,
): OutcomeOf<'readFailures'> {
  return onForge(work, target, async (forge) => {
    const failed = (await forge.listChecks(head))
      .filter(({ state }) => state === 'failed')
      .sort((a, b) => a.name.localeCompare(b.name));
    const names = failed.slice(0, NAMES.listed).map(({ name }) => oneLine(name, NAMES.characters));
    const [sections, gists]: [string[], string[]] = [[], []];
    for (const check of failed.slice(0, LOGS_READ)) {
      const log = maskSecrets(stripVTControlCharacters(await forge.readLog(check)), work.secrets());
      const text =
        log.length > LOG_CHARACTERS
          ? clipOutput(log, LOG_CHARACTERS, await saveOutput(work.store, log))
          : log;
      sections.push(
        [`Check: ${check.name}`, check.url, text || 'The forge has no log of it.'].filter(Boolean).join('\n'),
      );
      gists.push(gistOf(log));
    }
    if (failed.length > LOGS_READ) sections.push(`These fail too: ${names.slice(LOGS_READ).join(', ')}`);

    const plain = sections.join('\n\n');
    const text = markAndWarn(work, "the forge's checks", plain);
    return {
      kind: 'read' as const,
      names,
      stored: (await storeResult(work, { text })).stored,
      preview: maskSecrets(
        plain.length > TEXT_LIMITS.detail ? clipOutput(plain, TEXT_LIMITS.detail, '') : plain,
        work.secrets(),
      ),
      fingerprint: sha256(JSON.stringify([names, gists])).slice(0, 12),
    };
  });
}

/** The lines that tell of the failure, without the times, ids and counts that differ from run to run. */
function gistOf(log: string): string {
  const spans = findFailureLines(log, { start: 0, end: log.length }).slice(0, LINES_COMPARED);
  const lines = spans.map(({ start, end }) =>
    log.slice(start, end).replace(/\w+/g, (word) => (/\d/.test(word) ? '' : word)),
  );
  return lines.sort().join();
}
