import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { visible } from '../../../workflows/protocol/text.ts';
import { Hunks, LINES_AT_FIRST } from './changes/hunks.tsx';
import { type Section, countLines, parsePatch, takeLines } from './changes/patch.ts';
import { useMore } from './parts.tsx';

const FILES_AT_FIRST = 30;

/** A patch as a tool proposes or applies it. It leaves no line out, because a person may be approving it. */
export function Diff({ text }: { text: string }): VNode {
  const sections = useMemo(() => parsePatch(text), [text]);
  const [shown, more] = useMore(sections.length, FILES_AT_FIRST, 'Show more files');
  return (
    <div class="patch">
      {sections.slice(0, shown).map((section) => (
        <PatchSection {...section} />
      ))}
      {more}
    </div>
  );
}

function PatchSection({ header, hunks, isCrlf }: Section): VNode {
  const [shown, more] = useMore(countLines(hunks), LINES_AT_FIRST, 'Show more lines');
  const drawn = useMemo(() => takeLines(hunks, shown), [hunks, shown]);
  const path = header.findLast((line) => line.startsWith('+++ ')) ?? '';
  const title = `${header.join('\n')}\n`
    .replace(/^--- a\/(.*)\n\+\+\+ b\/\1$/gm, '$1')
    .replace(/^--- \/dev\/null\n\+\+\+ b\/(.*)$/gm, '$1 (new)');
  return (
    <>
      <p class="patch-title">{visible(`${title}${isCrlf ? 'Lines end in CRLF' : ''}`.trim())}</p>
      {drawn.length > 0 && <Hunks hunks={drawn} path={path} />}
      {more}
    </>
  );
}
