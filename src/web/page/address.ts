// The address holds where a person is, so that back, reload and a shared link all lead there.
import { useEventCount } from './hooks.ts';

export interface Address {
  /** The parts of `#/sessions/ID/changes`. */
  path: string[];
  query: URLSearchParams;
}

export function useAddress(): Address {
  useEventCount(window, 'hashchange');
  return readAddress();
}

/** One value of the address's query, such as a filter. A change to it adds no step to the browser's history. */
export function useQuery(name: string): [string, (value: string) => void] {
  function set(value: string): void {
    const { query } = readAddress();
    if (value) query.set(name, value);
    else query.delete(name);
    const [path = ''] = location.hash.split('?');
    replaceAddress(query.size > 0 ? `${path}?${query}` : path);
  }
  return [useAddress().query.get(name) ?? '', set];
}

/** Adds no step to the browser's history, and keeps what is remembered for this one. */
export function replaceAddress(hash: string): void {
  history.replaceState(history.state, '', hash);
  dispatchEvent(new HashChangeEvent('hashchange'));
}

function readAddress(): Address {
  const { pathname, searchParams } = new URL(location.hash.slice(1), location.origin);
  return { path: pathname.split('/').slice(1).map(decodeURIComponent), query: searchParams };
}
