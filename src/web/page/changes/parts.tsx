// Small pieces that the parts of the viewer share.
import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { FileDiff } from '../../../../activities/workspace/file-diffs.ts';

const ICONS = {
  chevron: 'm4.5 6.5 3.5 3.5 3.5-3.5',
  folder: 'M1.75 3.25h4l1.5 1.75h7v7.75H1.75z',
  check: 'm3.5 8.5 3 3 6-7',
  close: 'm4 4 8 8m0-8-8 8',
  comment: 'M2.25 3.25h11.5v8H7.5L4.75 13.75v-2.5h-2.5z',
  unfold: 'm5.5 4.5 2.5-2.5 2.5 2.5m-5 7 2.5 2.5 2.5-2.5M2.5 8h2m2.5 0h2m2.5 0h2',
  added: 'M2.5 2.5h11v11h-11zM8 5.5v5M5.5 8h5',
  deleted: 'M2.5 2.5h11v11h-11zM5.5 8h5',
  modified: 'M2.5 2.5h11v11h-11zM7.25 7.25h1.5v1.5h-1.5z',
  renamed: 'M2.5 2.5h11v11h-11zM5.25 8h5.25m-2-2.25L10.75 8 8.5 10.25',
};

/** Without a label it is decoration. */
export function Icon({ name, label }: { name: keyof typeof ICONS; label?: string }): VNode {
  return (
    <svg class={`glyph glyph-${name}`} viewBox="0 0 16 16" role="img" aria-hidden={!label}>
      {label && <title>{label}</title>}
      <path d={ICONS[name]} />
    </svg>
  );
}

export function Counts({ insertions, deletions }: Pick<FileDiff, 'insertions' | 'deletions'>): VNode {
  return (
    <span class="line-counts">
      {insertions > 0 && <span class="good">+{insertions}</span>}{' '}
      {deletions > 0 && <span class="bad">−{deletions}</span>}
    </span>
  );
}

interface SheetProps {
  title: string;
  onClose: () => void;
  children: ComponentChildren;
}

/** A modal dialog, which is open for as long as it is rendered. */
export function Sheet({ title, onClose, children }: SheetProps): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    // Closing gives the focus back to where it was. Removal alone would not.
    return () => element?.close();
  }, []);
  return (
    <dialog
      class="sheet"
      aria-label={title}
      ref={dialog}
      onClose={onClose}
      onClick={({ target }) => target === dialog.current && onClose()}
    >
      <header>
        <h2>{title}</h2>
        <button type="button" class="bare" aria-label="Close" onClick={onClose}>
          <Icon name="close" />
        </button>
      </header>
      {children}
    </dialog>
  );
}
