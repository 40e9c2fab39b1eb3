import { clip } from '../../workflows/protocol/text.ts';
import { defuse } from '../system/defuse.ts';
import { splitFrontMatter } from '../system/front-matter.ts';
import { fitReport } from './fit-report.ts';
import { type Line, scanLines } from './markdown.ts';

/** GitHub's limit. */
const BODY_LENGTH = 65_536;
/** Leaves room for the proof. */
const TEMPLATE_LENGTH = 60_000;
/** Of the report's sections, as it comes. */
const REPORT_LEVEL = 2;

const ASKS_FOR_SUMMARY =
  /\b(?:description|describe|summary|overview)\b|^\W{0,9}(?:what\b(?! (?:type|kind))|(?:proposed )?changes\b)/i;

const OPENING = /<!-- belay:[^>\n]{0,1000} -->/g;
const CLOSING = '<!-- /belay -->';

/** What stands between Belay's comments in a body. */
export interface Block {
  report: string;
  mark: string;
  /** The numbers of the pull requests that hold the rest of a split campaign. */
  otherPieces?: number[];
}

/** The report between Belay's comments, under the template's heading for a description, or else above the template. */
export function newBody(block: Block, template = ''): string {
  const lines = scanLines(cleanTemplate(template));
  const at = lines.findIndex(({ heading }) => heading && ASKS_FOR_SUMMARY.test(heading.title));
  const level = Math.min(Math.max((lines[at]?.heading?.level ?? 0) + 1, REPORT_LEVEL), 6);
  // A heading's line may start a comment, which would hide the report.
  const end = at < 0 ? 0 : lines.findIndex((line, index) => index > at && line.isProse);
  const texts = lines.map(untick);
  const above = texts.splice(0, end < 0 ? texts.length : end).join('\n');
  const below = texts.join('\n').replace(/^\n+/, '');
  return assemble(above && `${above}\n\n`, below && `\n\n${below}`, block, level);
}

/** `body` with another report between Belay's comments. It is `body` itself if only line ends would change. */
export function withReport(body: string, block: Block): string {
  const { before, old, after } = splitBody(body) ?? { before: '', old: '', after: body && `\n\n${body}` };
  const level = scanLines(withLf(old)).find(({ heading }) => heading)?.heading?.level ?? REPORT_LEVEL;
  if (assemble(withLf(before), withLf(after), block, level) === withLf(body)) return body;
  const updated = assemble(before, after, block, level);
  // What people wrote is never cut, even if it leaves no room.
  return updated.length > BODY_LENGTH ? body : updated;
}

function splitBody(body: string): { before: string; old: string; after: string } | undefined {
  const openings = [...body.matchAll(OPENING)];
  const end = body.indexOf(CLOSING, openings[0]?.index);
  const opening = openings.findLast(({ index }) => index < end);
  if (!opening) return undefined;
  return {
    before: body.slice(0, opening.index),
    old: body.slice(opening.index, end),
    after: body.slice(end + CLOSING.length),
  };
}

function assemble(before: string, after: string, block: Block, level: number): string {
  const { report, mark, otherPieces = [] } = block;
  const start = `${before}<!-- belay:${mark.replace(/[>\r\n]/g, '_')} -->\n\n`;
  // These are meant to link, so they stand outside the report, whose references are defused.
  const links = otherPieces.map((number) => `#${number}`).join(', ');
  const end = `${links && `\n\nOther pieces of this change: ${links}`}\n\n${CLOSING}${after}`;
  return start + fitReport(sectionsOf(report, level), BODY_LENGTH - start.length - end.length) + end;
}

function sectionsOf(report: string, level: number): string[] {
  const safe = defuse(withLf(report).trim().replaceAll('<!--', '<\u200B!--'));
  const sections: string[][] = [];
  for (const { text, heading } of scanLines(safe)) {
    if (sections.length === 0 || (heading && text.startsWith('## '))) sections.push([]);
    const depth = heading && Math.min(Math.max(heading.level + level - REPORT_LEVEL, level), 6);
    sections.at(-1)?.push(depth ? text.replace(/^#+/, '#'.repeat(depth)) : text);
  }
  return sections.map((lines) => lines.join('\n').trimEnd());
}

/** A template that was copied from one of Belay's pull requests has its comments. */
function cleanTemplate(template: string): string {
  const text = withLf(template.replace(/^\uFEFF/, ''));
  const { header, body } = splitFrontMatter(text);
  // Two rules with Markdown between them are no front matter.
  const hasFrontMatter = header !== undefined && /^(?:#.*\n){0,20}[\w-]+:/.test(header);
  const content = (hasFrontMatter ? body : text).replace(/<!-- (?=belay:|\/belay)/g, '<!--  ');
  return clip(content.trimEnd(), TEMPLATE_LENGTH);
}

/** A ticked box would be a claim that nobody has made. */
function untick({ text, isProse }: Line): string {
  return isProse ? text.replace(/^([\s>]*(?:[-*+]|\d+[.)])\s+)\[x\]/i, '$1[ ]') : text;
}

function withLf(text: string): string {
  return text.replaceAll('\r\n', '\n');
}
