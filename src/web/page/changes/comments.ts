// Comments on lines, and the one message in which they reach the agent.
import { type Request, type Status, isFinal, isInPieces } from '../../../../workflows/protocol/status.ts';
import { clip, visible } from '../../../../workflows/protocol/text.ts';
import { showPath } from './files.ts';
import { type Line, type Side, numberOn } from './patch.ts';

const QUOTE_LENGTH = 300;

/** A line as a comment remembers it. */
export interface Anchor {
  side: Side;
  line: number;
  quote: string;
}

export interface Comment extends Anchor {
  id: string;
  path: string;
  /** That of the file when the comment was written. */
  version: string;
  /** The unit whose diff it was written on, or empty. */
  unit: string;
  text: string;
  isEditing: boolean;
}

export function anchorOf(line: Line): Anchor {
  const side = line.type === 'delete' ? 'old' : 'new';
  return { side, line: numberOn(side, line) ?? 0, quote: clip(line.content, QUOTE_LENGTH) };
}

export function isAt(comment: Anchor, { side, line, quote }: Anchor): boolean {
  return comment.side === side && comment.line === line && comment.quote === quote;
}

/** "line 7", or "removed line 7". */
export function nameLine({ side, line }: Anchor): string {
  return `${side === 'old' ? 'removed line' : 'line'} ${line}`;
}

/** `isOutdated` tells whether a comment's file has changed since it was written. */
export function composeMessage(comments: Comment[], isOutdated: (comment: Comment) => boolean): string {
  const parts = comments
    .toSorted((a, b) => a.path.localeCompare(b.path) || a.line - b.line)
    .map((comment) => {
      const { path, side, line, quote, unit, text } = comment;
      const facts = [
        `${side} side`,
        unit && `as unit ${showPath(unit)} landed it`,
        isOutdated(comment) && 'the file has changed since',
      ];
      return `${showPath(path)}:${line} (${facts.filter(Boolean).join('; ')})\n> ${visible(quote)}\n${text.trim()}`;
    });
  return parts.length > 0 ? ['Comments on your changes:', ...parts].join('\n\n') : '';
}

/** Why a message would be refused, or taken for something else. */
export function whyUnsendable(status: Status & { problem?: string }): string | undefined {
  const { problem, parent, requests } = status;
  if (problem) return 'Its workflow cannot run, so it takes no message.';
  if (parent && isFinal(status)) return `It has reported to ${parent}. Comment on the changes there.`;
  if (isInPieces(status)) return 'Its work is split into pull requests. Comment in the session of one.';
  if (requests.some(({ kind }) => kind === 'question')) return 'Answer its open question first.';
  return undefined;
}

/**
 * Whether it asks to accept the files of its session as they are now: a result, its findings or a canary. The one
 * review with a denial of its own is about pushing the user's uncommitted changes, and has no diff.
 */
export function isReviewOfWork({ kind, denial }: Request): boolean {
  return kind === 'review' && denial === undefined;
}
