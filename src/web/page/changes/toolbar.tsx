import type { ComponentChildren, VNode } from 'preact';
import type { ViewType } from 'react-diff-view';
import type { FileDiff } from '../../../../activities/workspace/file-diffs.ts';
import { capitalize, plural } from '../../../../workflows/protocol/text.ts';
import { sumLines } from './files.ts';
import type { Viewed } from './review-state.ts';
import { Counts } from './parts.tsx';

interface Props {
  files: FileDiff[];
  viewed: Viewed;
  /** Absent where there is no room for a split view. */
  layout?: { viewType: ViewType; choose: (viewType: ViewType) => void };
  children: ComponentChildren;
}

export function Toolbar({ files, viewed, layout, children }: Props): VNode {
  const done = files.filter(viewed.has).length;
  return (
    <header class="changes-toolbar">
      {children}
      {files.length > 0 && (
        <>
          <p class="changes-total">
            <strong>{plural(files.length, 'file')} changed</strong> <Counts {...sumLines(files)} />
          </p>
          <label class="meter">
            {done} of {files.length} viewed
            <progress value={done} max={files.length} />
          </label>
          {layout && (
            <fieldset class="segments" aria-label="Layout">
              {(['unified', 'split'] as const).map((type) => (
                <button
                  type="button"
                  aria-pressed={type === layout.viewType}
                  onClick={() => layout.choose(type)}
                >
                  {capitalize(type)}
                </button>
              ))}
            </fieldset>
          )}
        </>
      )}
    </header>
  );
}
