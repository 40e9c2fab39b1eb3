import { markAsOutside } from '../system/outside.ts';
import { maskSecrets } from '../system/secrets.ts';
import type { Work } from './work.ts';

/** A text from outside as the model gets it. If it looks like instructions, the session's log says so. */
export function markAndWarn(work: Work, source: string, text: string): string {
  const marked = markAsOutside(source, maskSecrets(text, work.secrets()));
  const [line] = marked.suspicious;
  if (line === undefined) return marked.text;
  work.log.note(
    `Text from ${source} looks like an instruction, and the agent was told not to follow it.`,
    'warning',
  );
  // A warning goes into the report, which may be published, so the text itself is only in the log.
  work.log.note(`It says: ${line}`);
  return marked.text;
}
