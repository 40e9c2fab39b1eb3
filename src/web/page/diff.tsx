import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { plural, visible } from '../../../workflows/protocol/text.ts';
import type { Patch } from '../routes/changes.ts';
import { useFetched } from './hooks.ts';
import { Problem, useMore } from './parts.tsx';
import { sessionPath } from './server.ts';

const LINES_AT_FIRST = 1000;
const FILES_AT_FIRST = 30;

/** Colours a patch. It leaves no line out, because a person may be approving it. */
export function Diff({ text }: { text: string }): VNode {
  const lines = useMemo(() => visible(text.replaceAll('\r\n', '\n').replace(/\n$/, '')).split('\n'), [text]);
  const [shown, more] = useMore(lines.length, LINES_AT_FIRST, 'Show more lines');
  const firstHunk = lines.findIndex((line) => line.startsWith('@@'));
  return (
    <>
      <pre class="diff">
        {lines.slice(0, shown).map((line, at) => (
          <span class={at < firstHunk ? 'header' : kindOf(line)}>{`${line}\n`}</span>
        ))}
      </pre>
      {more}
    </>
  );
}

/** A patch of one file, without the lines that name it. */
export function hunksOf(patch: string): string {
  return patch.slice(Math.max(0, patch.search(/^@@ /m)));
}

/** All that a session has changed so far, file by file. */
export function Changes({ id, checkpoint }: { id: string; checkpoint?: string }): VNode {
  const { value: patch, error } = useFetched<Patch>(`${sessionPath(id)}/diff`, checkpoint);
  const files = useMemo(() => patch?.text.split(/^(?=diff --git )/m).filter(Boolean) ?? [], [patch]);
  const [shown, more] = useMore(files.length, FILES_AT_FIRST, 'Show more files');
  return (
    <>
      <Problem text={error} />
      {patch && (
        <p class="quiet">
          {files.length > 0 ? `${plural(files.length, 'file')} changed` : 'No changes yet.'}
        </p>
      )}
      {files.slice(0, shown).map((file) => (
        <File key={file.slice(0, file.indexOf('\n'))} patch={file} />
      ))}
      {more}
      {patch?.clipped && <Problem text={`This is the first MiB. For all of it: belay diff ${id}`} />}
    </>
  );
}

function File({ patch }: { patch: string }): VNode {
  const [, from = '', to = from] = /^diff --git "?a\/(.*?)"? "?b\/(.*?)"?$/m.exec(patch) ?? [];
  const hunks = hunksOf(patch);
  const [mode] = /^(new file|deleted file|new) mode \d+$/m.exec(patch) ?? [];
  return (
    <details class="file" open>
      <summary>
        <code>{visible(from === to ? to : `${from} → ${to}`)}</code>
        <span class="quiet">{mode?.replace(' mode 100644', '')}</span>
        <span class="good">+{hunks.match(/^\+/gm)?.length ?? 0}</span>
        <span class="bad">−{hunks.match(/^-/gm)?.length ?? 0}</span>
      </summary>
      <Diff text={hunks} />
    </details>
  );
}

function kindOf(line: string): string | undefined {
  if (/^(@@|diff --git )/.test(line)) return 'header';
  return { '+': 'added', '-': 'removed' }[line.charAt(0)];
}
