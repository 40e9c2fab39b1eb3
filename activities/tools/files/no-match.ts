import { clip } from '../../../workflows/protocol/text.ts';
import { similarityTo } from './similar.ts';

const SHOWN_LINES = 20;

/** Why `old` may have missed, and the real lines that come nearest. Both texts have LF line ends. */
export function explainNoMatch(text: string, old: string): string {
  const lines = text.split('\n');
  const wanted = old.replace(/\n$/, '').split('\n');
  const start = nearestStart(lines, wanted);
  if (start === undefined) return 'Nothing in it comes close. Read the file again.';
  const near = lines.slice(start, start + wanted.length);
  const differs = wanted.findIndex((line, i) => line !== near[i]);
  const skipped = near.length > SHOWN_LINES ? Math.max(0, Math.min(differs, near.length) - 3) : 0;
  const rows = near
    .slice(skipped, skipped + SHOWN_LINES)
    .map((line, i) => `${start + skipped + i + 1}\t${clip(line, 500)}`);
  return [`${causeOf(near.join('\n'), old)}The nearest lines:`, ...rows].join('\n');
}

function causeOf(near: string, old: string): string {
  const bare = (text: string) => text.replace(/\s+/g, '');
  if (near.includes('\uFFFD'))
    return 'Bytes shown as \uFFFD are not UTF-8 and cannot be matched: edit around them. ';
  if (/^\d+\t/.test(old)) return 'Leave out the line numbers that read adds. ';
  if (!bare(near).includes(bare(old))) return '';
  return `Only whitespace differs${near.includes('\t') ? ' (the file has tabs)' : ''}. `;
}

/** Each line of the file votes for the start that would line it up with one of the longest wanted lines. */
function nearestStart(lines: string[], wanted: string[]): number | undefined {
  const anchors = wanted
    .map((line, index) => ({ line: line.trim(), index }))
    .filter(({ line }) => line)
    .sort((a, b) => b.line.length - a.line.length)
    .slice(0, 3);
  const votes = new Float32Array(lines.length);
  for (const anchor of anchors) {
    const similarity = similarityTo(anchor.line);
    for (let start = 0; start < lines.length; start++) {
      const line = lines[start + anchor.index];
      if (line) votes[start] = (votes[start] ?? 0) + similarity(line);
    }
  }
  const best = votes.reduce((a, b) => Math.max(a, b), 0);
  return best > 0.3 * anchors.length ? votes.indexOf(best) : undefined;
}
