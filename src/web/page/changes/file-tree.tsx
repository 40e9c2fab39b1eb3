import type { VNode } from 'preact';
import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import { Virtualizer, type VirtualizerHandle } from 'virtua';
import { useQuery } from '../address.ts';
import { showPath } from './files.ts';
import type { Viewed } from './review-state.ts';
import { Counts, Icon } from './parts.tsx';
import type { TreeRow } from './tree.ts';

interface Props {
  rows: TreeRow[];
  viewed: Viewed;
  onChoose: (path: string) => void;
}

export function FileTree({ rows, viewed, onChoose }: Props): VNode {
  const [filter, setFilter] = useQuery('filter');
  const [current] = useQuery('file');
  const [closed, setClosed] = useState<string[]>([]);
  const shown = useMemo(
    () => rows.filter(({ path }) => !closed.some((folder) => path !== folder && path.startsWith(folder))),
    [rows, closed],
  );
  const list = useRef<VirtualizerHandle>(null);
  useEffect(() => {
    const at = shown.findIndex(({ path }) => path === current);
    if (at >= 0) list.current?.scrollToIndex(at, { align: 'nearest' });
  }, [current]);

  function renderRow({ depth, name, path, file }: TreeRow): VNode {
    const common = { title: showPath(path), style: { '--depth': depth } };
    if (!file) {
      const isOpen = !closed.includes(path);
      const toggle = (): void => setClosed(isOpen ? [...closed, path] : closed.filter((one) => one !== path));
      return (
        <button key={path} type="button" class="pick" {...common} aria-expanded={isOpen} onClick={toggle}>
          <Icon name="chevron" />
          <Icon name="folder" />
          <span>{showPath(name)}</span>
        </button>
      );
    }
    return (
      <button
        key={path}
        type="button"
        class="pick"
        {...common}
        aria-current={path === current}
        onClick={() => onChoose(path)}
      >
        {viewed.has(file) ? (
          <Icon name="check" label="viewed" />
        ) : (
          <Icon name={file.status} label={file.status} />
        )}
        <span>{showPath(name)}</span>
        <Counts {...file} />
      </button>
    );
  }

  return (
    <nav class="picker" aria-label="Changed files">
      <input
        type="search"
        aria-label="Filter files"
        placeholder="Filter files"
        value={filter}
        onInput={({ currentTarget }) => setFilter(currentTarget.value)}
      />
      <div>
        <Virtualizer ref={list} data={shown} itemSize={30}>
          {renderRow}
        </Virtualizer>
      </div>
    </nav>
  );
}
