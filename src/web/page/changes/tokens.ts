// What each line of a diff is drawn from: its syntax, the words that changed, and what must be spelled out.
import { diffArrays } from 'diff';
import type { HunkTokens, TokenNode } from 'react-diff-view';
import { visible } from '../../../../workflows/protocol/text.ts';
import { type Hunk, type Line, numberOn, pairLines } from './patch.ts';
import { highlightLines, type Span } from './syntax.ts';

/** Beyond this many changed words, or below this share of kept text, a line was rewritten and no word stands out. */
const MAX_EDITS = 40;
const MIN_KEPT = 0.4;
/** A longer line is one plain token, since styling takes time that grows with the square of its spans. */
const MAX_STYLED = 2000;

/** Each hunk is highlighted alone, or a comment that opens at the end of one would swallow the next. */
export function tokenize(hunks: Hunk[], path: string): HunkTokens {
  const tokens: HunkTokens = { old: [], new: [] };
  for (const { changes } of hunks) {
    const edits = findEdits(changes);
    for (const side of ['old', 'new'] as const) {
      const lines = changes.filter((line) => numberOn(side, line) !== undefined);
      const contents = lines.map(({ content }) => content);
      const syntax = highlightLines(contents, path);
      for (const [at, line] of lines.entries()) {
        const spans = [...(syntax[at] ?? []), ...(edits.get(line) ?? [])];
        tokens[side][(numberOn(side, line) ?? 0) - 1] = tokenizeLine(line, spans);
      }
    }
  }
  return tokens;
}

function tokenizeLine({ content, remarks = [] }: Line, styled: Span[]): TokenNode[] {
  const spans = content.length > MAX_STYLED ? [] : [...styled, ...findHidden(content)];
  // A grammar may cut between the halves of a character, and a half would not be spelled out.
  const isInsideCharacter = (at: number): boolean => (content.codePointAt(at - 1) ?? 0) > 0xffff;
  const cuts = [...new Set([0, content.length, ...spans.flatMap(({ start, end }) => [start, end])])]
    .filter((at) => !isInsideCharacter(at))
    .sort((a, b) => a - b);
  const pieces = cuts.slice(0, -1).map((from, at): TokenNode => {
    const value = visible(content.slice(from, cuts[at + 1]));
    const classes = spans.flatMap(({ start, end, className }) =>
      start <= from && from < end ? className : [],
    );
    return classes.length > 0
      ? { type: 'span', className: classes.join(' '), value }
      : { type: 'text', value };
  });
  const notes = remarks.map((remark) => ({ type: 'span', className: 'diff-remark', value: visible(remark) }));
  return [...pieces, ...notes];
}

/** Runs of characters that `visible` spells out. They are marked, so as not to pass for an escape in the source. */
function findHidden(content: string): Span[] {
  const spans: Span[] = [];
  for (const { 0: character, index } of content.matchAll(/[^\t -~]/gu)) {
    if (visible(character) === character) continue;
    const [last, end] = [spans.at(-1), index + character.length];
    if (last?.end === index) last.end = end;
    else spans.push({ start: index, end, className: 'diff-spelled' });
  }
  return spans;
}

function findEdits(lines: Line[]): Map<Line, Span[]> {
  const edits = new Map<Line, Span[]>();
  const paired = pairLines(lines);
  for (const [at, removed] of paired.entries()) {
    const added = paired[at + 1];
    if (removed.type !== 'delete' || added?.type !== 'insert') continue;
    const [before, after] = compareWords(removed.content, added.content);
    edits.set(removed, before).set(added, after);
  }
  return edits;
}

function compareWords(before: string, after: string): [Span[], Span[]] {
  const wordsOf = (text: string): string[] => text.match(/[\p{L}\p{M}\p{N}_]+|\s+|[^]/gu) ?? [];
  const parts = diffArrays(wordsOf(before), wordsOf(after), { maxEditLength: MAX_EDITS }) ?? [];
  const [removals, additions]: [Span[], Span[]] = [[], []];
  let [oldAt, newAt, kept] = [0, 0, 0];
  for (const { value, added, removed } of parts) {
    const text = value.join('');
    const spanAt = (start: number): Span => ({
      start,
      end: start + text.length,
      className: 'diff-code-edit',
    });
    if (removed) removals.push(spanAt(oldAt));
    else if (added) additions.push(spanAt(newAt));
    else kept += text.trim().length;
    if (!added) oldAt += text.length;
    if (!removed) newAt += text.length;
  }
  const shorter = Math.min(before.trim().length, after.trim().length);
  return kept >= shorter * MIN_KEPT ? [removals, additions] : [[], []];
}
