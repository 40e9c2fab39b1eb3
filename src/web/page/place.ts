// Back, forward and reload return to where a person was. A browser does that only for what is there at once.
import { useState } from 'preact/hooks';

/** Once the place has been reached, what is above it may still change its size for this long. */
const SETTLING_MS = 1000;

/** Like `useState`, for this step of the browser's history. */
export function useRemembered<T>(name: string, initial: T): [T, (value: T) => void] {
  const [value, setValue] = useState(() => recall<T>(name) ?? initial);
  function set(next: T): void {
    remember(name, next);
    setValue(next);
  }
  return [value, set];
}

export function remember(name: string, value: unknown): void {
  sessionStorage.setItem(keyOf(name), JSON.stringify(value ?? null));
}

export function recall<T>(name: string): T | undefined {
  return (JSON.parse(sessionStorage.getItem(keyOf(name)) ?? 'null') as T | null) ?? undefined;
}

export function keepScrollPosition(): void {
  history.scrollRestoration = 'manual';
  let restoring: AbortSignal | undefined;
  let path = pathOf(location.hash);
  function arrive(): void {
    const top = recall<number>('scroll') ?? (path === pathOf(location.hash) ? undefined : 0);
    path = pathOf(location.hash);
    if (top !== undefined) restoring = scrollOnceThere(top);
  }
  addEventListener('scroll', () => restoring?.aborted === false || remember('scroll', scrollY));
  addEventListener('popstate', arrive);
  arrive();
}

/** Holds the window at `top` while content arrives, until the person moves it or goes elsewhere. */
function scrollOnceThere(top: number): AbortSignal {
  const controller = new AbortController();
  const { signal } = controller;
  const observer = new ResizeObserver(() => {
    scrollTo(0, top);
    if (Math.abs(scrollY - top) < 1) setTimeout(end, SETTLING_MS);
  });
  function end(): void {
    controller.abort();
    observer.disconnect();
  }
  if (top === 0) {
    scrollTo(0, 0);
    end();
    return signal;
  }
  observer.observe(document.body);
  for (const type of ['wheel', 'pointerdown', 'keydown', 'popstate']) addEventListener(type, end, { signal });
  return signal;
}

/** Each step of the history gets a name of its own, since several may have the same address. */
function keyOf(name: string): string {
  if (history.state === null) history.replaceState(Math.random(), '');
  return `${String(history.state)} ${name}`;
}

function pathOf(hash: string): string | undefined {
  return hash.split('?')[0];
}
