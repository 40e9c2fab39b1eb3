// Between the protocol's content blocks and Belay's text.
import { isAbsolute, relative, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { ContentBlock, ToolCallContent, ToolCallUpdate, ToolKind } from '@agentclientprotocol/sdk';
import { parsePatch } from 'diff';
import { UsageError } from '../../activities/system/errors.ts';
import { TOOLS } from '../../activities/tools/index.ts';
import { visible } from '../../workflows/protocol/text.ts';

/** Editors pick an icon by it. */
export function kindOf(tool: string): ToolKind {
  return TOOLS.find(({ name }) => name === tool)?.category ?? 'other';
}

/** A linked file becomes an `@path`, which the session reads under its own rules. Selections follow the words. */
export function promptText(blocks: ContentBlock[], root: string): string {
  const words: string[] = [];
  const quoted: string[] = [];
  for (const block of blocks) {
    if (block.type === 'text') words.push(block.text);
    else if (block.type === 'resource_link') words.push(` ${mention(block.uri, root)} `);
    else if (block.type === 'resource' && 'text' in block.resource) {
      const place = placeOf(block.resource.uri, root);
      words.push(` ${place} `);
      quoted.push(`\n\n${place}, as the editor has it:\n${fenced(block.resource.text)}`);
    } else
      throw new UsageError('Belay takes text and files. Save this in the project, and mention the file.');
  }
  const joined = words.reduce((text, next) => text + (/\s$/.test(text) ? next.replace(/^ /, '') : next), '');
  return joined.trim() + quoted.join('');
}

export function textBlock(text: string): ContentBlock {
  return { type: 'text', text: visible(text.replaceAll('\r\n', '\n')) };
}

/** Editors render Markdown, so what must be read as it is goes in a fence that it cannot close. */
export function fenced(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}\n${text.replace(/\n$/, '')}\n${fence}`;
}

export function verbatim(text: string): ToolCallContent[] {
  return text.trim() ? [{ type: 'content', content: textBlock(fenced(text)) }] : [];
}

/** One of the protocol's diffs for each hunk. A patch that is clipped, or says more than its hunks do, stays text. */
export function changeContent(patch: string, root: string): Pick<ToolCallUpdate, 'content' | 'locations'> {
  const hunks = hunksOf(patch).map(({ name, ...hunk }) => ({ ...hunk, path: resolve(root, name) }));
  if (hunks.length === 0) return { content: verbatim(patch) };
  const side = (lines: string[], other: string): string =>
    visible(
      lines
        .flatMap((line) =>
          line[0] === other || line[0] === '\\' ? [] : `${line.slice(1).replace(/\r$/, '')}\n`,
        )
        .join(''),
    );
  return {
    content: hunks.map(({ path, lines, isNew }) => ({
      type: 'diff',
      path,
      oldText: isNew ? null : side(lines, '+'),
      newText: side(lines, '-'),
    })),
    locations: hunks.map(({ path, line }) => ({ path, line })),
  };
}

function hunksOf(patch: string): { name: string; line: number; lines: string[]; isNew: boolean }[] {
  if (!patch.split('\n').every((line) => /^([-+ \\]|@@ |$)/.test(line))) return [];
  try {
    return parsePatch(patch).flatMap(({ oldFileName, newFileName = '', hunks }) =>
      hunks.map(({ newStart, lines }) => ({
        name: newFileName.replace(/^b\//, ''),
        line: newStart,
        lines,
        isNew: oldFileName === '/dev/null',
      })),
    );
  } catch {
    return [];
  }
}

function mention(uri: string, root: string): string {
  const place = placeOf(uri, root);
  return uri.startsWith('file:') && !/\s/.test(place) ? `@${place}` : place;
}

/** "src/a.ts:3-9", from a file URL that may end in `#L3:9` or `#L3-L9`. */
function placeOf(uri: string, root: string): string {
  if (!uri.startsWith('file:///')) return uri;
  const url = new URL(uri);
  const path = fileURLToPath(url);
  const within = relative(root, path);
  const lines = /^#L(\d+)(?:[-:]L?(\d+))?$/.exec(url.hash)?.slice(1).filter(Boolean).join('-');
  return (within.startsWith('../') || isAbsolute(within) ? path : within || '.') + (lines ? `:${lines}` : '');
}
