import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { ViewType } from 'react-diff-view';
import { WindowVirtualizer } from 'virtua';
import type { Comparison } from '../../../../activities/workspace/comparison.ts';
import type { FileDiff } from '../../../../activities/workspace/file-diffs.ts';
import type { FilePatch } from '../../../../activities/workspace/file-patch.ts';
import { hasEnded } from '../../../../workflows/protocol/status.ts';
import { plural, visible } from '../../../../workflows/protocol/text.ts';
import type { SessionStatus } from '../../../client/inspect.ts';
import { useQuery } from '../address.ts';
import { useEventCount, useFetched } from '../hooks.ts';
import { useKept } from '../kept.ts';
import { Problem } from '../parts.tsx';
import { ProofLines } from '../proof.tsx';
import { type Comment, isReviewOfWork } from './comments.ts';
import { FileCard } from './file-card.tsx';
import { FileTree } from './file-tree.tsx';
import { versionOf } from './files.ts';
import { useComments, useViewed } from './review-state.ts';
import { Icon, Sheet } from './parts.tsx';
import { comparisonPath } from './paths.ts';
import { ReviewBar } from './review-bar.tsx';
import { Toolbar } from './toolbar.tsx';
import { buildTree, filterFiles } from './tree.ts';
import { UnitPicker } from './unit-picker.tsx';
import { usePlace } from './use-place.ts';
import type { Unfolding, Viewer } from './viewer.ts';

/** As in the style sheet. */
const narrow = matchMedia('(max-width: 52rem)');

/** Files load once they are this near the window. One that has not been drawn yet is taken to be this tall. */
const AHEAD_PX = 800;
const FILE_PX = 400;

const NOT_LOADED: Comparison = { from: '', to: '', files: [] };

/** All that a session has changed so far, or that one unit of a campaign has landed. */
export function Changes({ status }: { status: SessionStatus }): VNode {
  const [unit] = useQuery('unit');
  return <ComparisonView key={`${status.id} ${unit}`} status={status} unit={unit} />;
}

function ComparisonView({ status, unit }: { status: SessionStatus; unit: string }): VNode {
  const { id, base, checkpoint, requests } = status;
  const { value, error, isCurrent } = useFetched<Comparison>(
    comparisonPath(id, unit),
    `${base} ${checkpoint}`,
  );
  const comparison = value ?? NOT_LOADED;
  const [filter, setFilter] = useQuery('filter');
  const rows = useMemo(() => buildTree(filterFiles(comparison.files, filter)), [comparison, filter]);
  const files = useMemo(() => rows.flatMap(({ file }) => file ?? []), [rows]);
  const { list, frame, goTo, noteScroll } = usePlace(files, filter);
  const [chosenType, chooseType] = useKept<ViewType>('diff layout', 'unified');
  const [isTreeOpen, setTreeOpen] = useState(false);
  useEventCount(narrow, 'change');
  const viewType = narrow.matches ? 'unified' : chosenType;
  const [viewed, comments] = [useViewed(id), useComments(id, unit)];
  const viewer: Viewer = { id, unit, comparison, viewType, viewed, comments, goTo, ...useFileMemory() };
  const review = requests.find((request) => request.session === id && isReviewOfWork(request));

  function chooseFile(path: string): void {
    setTreeOpen(false);
    goTo(path);
  }

  function isOutdated(comment: Comment): boolean {
    if (!value || comment.unit !== unit) return false;
    return !value.files.some((file) => file.path === comment.path && versionOf(file) === comment.version);
  }

  const tree = <FileTree rows={rows} viewed={viewed} onChoose={chooseFile} />;
  const hasFiles = comparison.files.length > 0;
  const layout = { viewType, choose: (type: ViewType) => chooseType(() => type) };
  return (
    <div class="changes">
      <Toolbar files={comparison.files} viewed={viewed} layout={narrow.matches ? undefined : layout}>
        {hasFiles && narrow.matches && (
          <button type="button" aria-label="Files" onClick={() => setTreeOpen(true)}>
            <Icon name="folder" />
          </button>
        )}
        {status.units && <UnitPicker id={id} unit={unit} />}
      </Toolbar>
      {hasFiles && !narrow.matches && tree}
      {isTreeOpen && narrow.matches && (
        <Sheet title="Files" onClose={() => setTreeOpen(false)}>
          {tree}
        </Sheet>
      )}
      <div class="changes-main">
        <Problem text={error} />
        {review && (
          <div class="review-terms">
            {status.proof && <ProofLines proof={status.proof} />}
            {review.reason && <p class="quiet">{visible(review.reason)}</p>}
          </div>
        )}
        {value && !hasFiles && <p class="empty">{sayNothingChanged(status, unit)}</p>}
        {files.length < comparison.files.length && (
          <p class="file-note" role="status">
            The filter hides {comparison.files.length - files.length} of{' '}
            {plural(comparison.files.length, 'file')}.
            <button type="button" onClick={() => setFilter('')}>
              Show all
            </button>
          </p>
        )}
        <div class="file-list" ref={frame}>
          <WindowVirtualizer
            ref={list}
            data={files}
            bufferSize={AHEAD_PX}
            itemSize={FILE_PX}
            onScrollEnd={noteScroll}
          >
            {(file: FileDiff) => <FileCard key={versionOf(file)} file={file} viewer={viewer} />}
          </WindowVirtualizer>
        </div>
        <ReviewBar
          {...{ status, review, comments, isOutdated }}
          isCurrent={isCurrent && (unit !== '' || value?.to === checkpoint)}
          isOneUnit={unit !== ''}
        />
      </div>
    </div>
  );
}

function useFileMemory(): Pick<Viewer, 'patches' | 'unfoldingOf' | 'unfold'> {
  const [patches] = useState(() => new Map<string, FilePatch>());
  const [unfoldings, change] = useState<Record<string, Unfolding>>({});
  return {
    patches,
    unfoldingOf: (file) => unfoldings[versionOf(file)] ?? {},
    unfold(file, more) {
      const key = versionOf(file);
      change((all) => ({ ...all, [key]: { ...all[key], ...more } }));
    },
  };
}

function sayNothingChanged({ state }: SessionStatus, unit: string): string {
  if (unit) return 'This unit has landed no change.';
  return hasEnded(state) ? 'No files changed.' : 'No changes yet.';
}
