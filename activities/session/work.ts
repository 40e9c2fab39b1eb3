import type { Activities } from '../../workflows/protocol/activities.ts';
import type { SessionRef } from '../../workflows/protocol/session.ts';
import type { Status } from '../../workflows/protocol/status.ts';
import type { Keyring } from '../model/credentials.ts';
import type { Host } from '../store/hosts.ts';
import type { Ledger } from '../store/ledger.ts';
import type { Store } from '../store/store.ts';
import type { Transcripts } from '../store/transcript/chain.ts';
import type { Home } from '../system/home.ts';
import type { EventLog } from './event-log.ts';
import type { ForgeKeys } from './forge-keys.ts';
import type { Forges } from './settings/forges.ts';
import type { Spec } from './spec.ts';

/** What one worker's activities share. */
export interface Services {
  home: Home;
  store: Store;
  /** Set when the store is shared. */
  host?: Host;
  /** Makes up, from this worker's configuration, for what a session from elsewhere could not bring along. */
  equip(spec: Spec): Promise<void>;
  ledger: Ledger;
  transcripts: Transcripts;
  keyring: Keyring;
  /** Values to mask in anything that is stored. */
  secrets: () => string[];
  forges: {
    /** From this worker's own configuration as it is now. No session or repository has a say in it. */
    settings(): Promise<Forges>;
    keys: ForgeKeys;
    keepSecret(value: string): void;
    /** What `belay report` prints, without its advice for the command line. */
    report(session: SessionRef, status: Status): Promise<string>;
  };
  /** The ports of Temporal and of Belay, which the sandbox must not reach. */
  ownPorts: number[];
  /** The files with this worker's credentials for Temporal, which the agent must not read. */
  credentialFiles: string[];
  /** Whether metrics or traces are exported. They are labelled by the types of activities, which must then be few. */
  isMonitored: boolean;
}

/** One keyed piece of a session's work. */
export interface Work extends Services {
  session: SessionRef;
  key: string;
  spec: Spec;
  /** Aborts only when a person interrupts. A retry or a worker's shutdown is no reason to drop work. */
  signal: AbortSignal;
  log: EventLog;
  /** In a campaign: the units whose work its checks are of, and how many more that list leaves out. */
  units?: string[];
  moreUnits?: number;
  /** In a campaign: its baseline is of a tip on which units have landed. */
  midway?: true;
  /** Where workspaces can move: takes a job's key for this host. False if an earlier host has taken it. */
  claim?(key: string): Promise<boolean>;
}

export type InputOf<Name extends keyof Activities> = Parameters<Activities[Name]>[0];

/** What a keyed activity's function returns. The time that it took is added for it. */
export type OutcomeOf<Name extends keyof Activities> = Promise<
  Untimed<Awaited<ReturnType<Activities[Name]>>>
>;

type Untimed<Outcome> = Outcome extends unknown ? Omit<Outcome, 'awakeMs'> : never;
