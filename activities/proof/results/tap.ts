import { Parser, type FinalResults, type Result } from 'tap-parser';
import { stringify } from 'yaml';
import { joinResults, type Results } from './results.ts';

type TapEvent =
  | ['assert', Result]
  | ['child', TapEvent[]]
  | ['bailout', string]
  | ['complete', FinalResults]
  | ['comment' | 'extra' | 'line' | 'plan' | 'version', unknown];

export function readTap(text: string): Results {
  return readEvents(Parser.parse(text.replace(/\r\n?/g, '\n')) as TapEvent[], []);
}

function readEvents(events: TapEvent[], groups: string[]): Results {
  const parts: Results[] = [];
  let subtests: TapEvent[] | undefined;
  for (const [type, data] of events) {
    if (type === 'child') subtests = data;
    if (type === 'bailout') parts.push({ tests: [], errors: [`Bail out! ${data}`] });
    if (type === 'complete' && data.count < (data.plan.end ?? 0) && !data.bailout)
      parts.push({ tests: [], errors: [`Only ${data.count} of ${data.plan.end} planned tests ran.`] });
    if (type !== 'assert') continue;
    const titles = [...groups, data.name || String(data.id)];
    const inner = subtests && readEvents(subtests, titles);
    // A point that closes subtests only sums them up, unless it fails for a reason of its own.
    const isSummary = inner?.tests.some(({ outcome }) => data.ok || outcome === 'failed');
    parts.push(joinResults([...(inner ? [inner] : []), ...(isSummary ? [] : [readPoint(data, titles)])]));
    subtests = undefined;
  }
  return joinResults(parts);
}

function readPoint({ ok, skip, todo, diag }: Result, titles: string[]): Results {
  const outcome = skip || todo ? 'skipped' : ok ? 'passed' : 'failed';
  const message = outcome === 'failed' && diag ? stringify(diag) : undefined;
  return { tests: [{ suite: '', titles, outcome, message }], errors: [] };
}
