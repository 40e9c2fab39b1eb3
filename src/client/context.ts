import type { Store } from '../../activities/store/store.ts';
import type { Environment, Home } from '../../activities/system/home.ts';
import type { Link } from './link.ts';

/** What every operation of the client works with. */
export interface Context {
  env: Environment;
  home: Home;
  store: Store;
  link: Link;
  /** Who signs approvals and messages. */
  by: string;
  notify(text: string): void;
}
