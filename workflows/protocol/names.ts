// People know a unit by its name in the list, usually a file, and not by its session's id.
import type { Request } from './status.ts';
import { oneLine } from './text.ts';

const NAME_LIMIT = 200;

interface Named {
  session: string;
  unit?: string;
}

/** "src/a.js in to-esm" for a unit or a subagent of one, and otherwise the id. */
export function nameSession({ session, unit }: Named): string {
  if (unit === undefined) return session;
  return `${oneLine(unit, NAME_LIMIT)} in ${session.replace(/^(.*)\.unit-\d+.*$/, '$1')}`;
}

/** The summary, after the name of the unit that asks: "src/a.js: bash: npm test". */
export function summarizeRequest({ unit, summary }: Pick<Request, 'unit' | 'summary'>): string {
  return unit === undefined ? summary : `${oneLine(unit, NAME_LIMIT)}: ${summary}`;
}
