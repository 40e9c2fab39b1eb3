// The logs of failed checks, cut down to what matters and marked as data from outside.
import { stripVTControlCharacters } from 'node:util';
import { TEXT_LIMITS } from '../../workflows/protocol/status.ts';
import { oneLine } from '../../workflows/protocol/text.ts';
import { markAndWarn } from '../session/outside.ts';
import type { InputOf, OutcomeOf, Work } from '../session/work.ts';
import { clipOutput } from '../store/transcript/clip-output.ts';
import { saveOutput } from '../store/transcript/outputs.ts';
import { fingerprintFailures, storeResult } from '../store/transcript/results.ts';
import { maskSecrets } from '../system/secrets.ts';
import { onForge } from './access.ts';
import type { Check, Forge } from './forges/forge.ts';

const LOGS_READ = 4;
const LOG_CHARACTERS = 6000;
const NAMES = { listed: 50, characters: 60 };

interface Log {
  whole: string;
  /** What the agent is shown. */
  section: string;
}

export function readFailures(
  work: Work,
  { target, head }: InputOf<'readFailures'>,
): OutcomeOf<'readFailures'> {
  return onForge(work, target, async (forge) => {
    const failed = (await forge.listChecks(head))
      .filter(({ state }) => state === 'failed')
      .sort((a, b) => a.name.localeCompare(b.name));
    const names = failed
      .slice(0, NAMES.listed)
      .map(({ name }) => oneLine(clean(work, name), NAMES.characters));
    const logs: Log[] = [];
    for (const check of failed.slice(0, LOGS_READ)) logs.push(await readLog(work, forge, check));
    const sections = logs.map(({ section }) => section);
    if (failed.length > LOGS_READ) sections.push(`These fail too: ${names.slice(LOGS_READ).join(', ')}`);

    const plain = sections.join('\n\n');
    const text = markAndWarn(work, "the forge's checks", plain);
    return {
      kind: 'read' as const,
      names,
      stored: (await storeResult(work, { text })).stored,
      preview: plain.length > TEXT_LIMITS.detail ? clipOutput(plain, TEXT_LIMITS.detail, '') : plain,
      fingerprint: fingerprintFailures(
        names,
        logs.map(({ whole }) => whole),
      ),
    };
  });
}

async function readLog(work: Work, forge: Forge, check: Check): Promise<Log> {
  const whole = clean(work, await forge.readLog(check));
  const shown =
    whole.length > LOG_CHARACTERS
      ? clipOutput(whole, LOG_CHARACTERS, await saveOutput(work.store, whole))
      : whole;
  const heading = clean(work, [`Check: ${check.name}`, check.url].filter(Boolean).join('\n'));
  return { whole, section: `${heading}\n${shown || 'The forge has no log of it.'}` };
}

/** Done to each text as it comes in, since a secret that has been cut in two can no longer be found. */
function clean({ secrets }: Work, text: string): string {
  return maskSecrets(stripVTControlCharacters(text), secrets());
}
