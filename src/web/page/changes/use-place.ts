// Keeps the window and the address at the same file.
import type { RefObject } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { WindowVirtualizerHandle } from 'virtua';
import type { FileDiff } from '../../../../activities/workspace/file-diffs.ts';
import { useQuery } from '../address.ts';
import { useTask } from '../hooks.ts';
import { recall, remember } from '../place.ts';

/** What a person does before the window scrolls, or the page changes, at their wish. */
const GESTURES = ['wheel', 'touchstart', 'pointerdown', 'keydown'];

/** The file at the top of the window, and how much of it has scrolled past. */
interface Reading {
  path: string;
  offset: number;
}

export interface Place {
  /** For the list of files, and for the element around it, whose `scroll-margin-top` clears the sticky bars. */
  list: RefObject<WindowVirtualizerHandle | null>;
  frame: RefObject<HTMLDivElement | null>;
  goTo: (path: string) => void;
  noteScroll: () => void;
}

export function usePlace(files: FileDiff[], filter: string): Place {
  const [wanted, setWanted] = useQuery('file');
  const list = useRef<WindowVirtualizerHandle>(null);
  const frame = useRef<HTMLDivElement>(null);
  /** A file that was gone to is held in place while those around it load, until the person moves on. */
  const place = useRef({ path: '', offset: 0, isHeld: false });
  const margin = (): number =>
    frame.current ? parseFloat(getComputedStyle(frame.current).scrollMarginTop) : 0;

  /** How far the file at this place in the list is below the sticky bars. */
  function distanceTo(at: number): number {
    if (!frame.current || !list.current) return 0;
    return frame.current.getBoundingClientRect().top + list.current.getItemOffset(at) - margin();
  }

  function align(): void {
    const at = place.current.isHeld ? files.findIndex(({ path }) => path === place.current.path) : -1;
    if (at < 0 || !list.current) return;
    // After a reload the file may be folded again.
    const offset = place.current.offset < list.current.getItemSize(at) ? place.current.offset : 0;
    scrollBy(0, distanceTo(at) + offset);
  }

  function goTo(path: string, offset = 0): void {
    place.current = { path, offset, isHeld: true };
    remember('file', { path, offset });
    setWanted(path);
    align();
  }

  function noteScroll(): void {
    if (place.current.isHeld || !list.current) return;
    const at = list.current.findItemIndex(scrollY + margin() + 1);
    const offset = -distanceTo(at);
    // Above the first file stand the findings, which a reload must not scroll past.
    const path = (offset > -1 && files[at]?.path) || '';
    place.current.path = path;
    remember('file', { path, offset });
    setWanted(path);
  }

  useEffect(() => void scrollBy(0, Math.min(0, distanceTo(0))), [filter]);
  useEffect(() => {
    const reading = recall<Reading>('file');
    if (wanted && wanted !== place.current.path) goTo(wanted, reading?.path === wanted ? reading.offset : 0);
  }, [wanted]);
  useTask(
    (signal) => {
      const release = (): void => void (place.current.isHeld = false);
      for (const type of GESTURES) addEventListener(type, release, { signal, capture: true, passive: true });
      const observer = new ResizeObserver(align);
      observer.observe(document.body);
      signal.addEventListener('abort', () => observer.disconnect());
    },
    [files],
  );
  return { list, frame, goTo, noteScroll };
}
