import { userInfo } from 'node:os';
import { openStore } from '../../activities/store/open.ts';
import { type Environment, belayHome } from '../../activities/system/home.ts';
import type { CampaignOptions } from '../../workflows/protocol/campaign.ts';
import { type Request, type Status, isFinal } from '../../workflows/protocol/status.ts';
import { type OnProgress, configuredCluster } from '../engine/index.ts';
import type { Context } from './context.ts';
import { isTakenDown } from './engine.ts';
import type { Collected, GcOptions } from './gc.ts';
import { resolveId } from './ids.ts';
import { Link } from './link.ts';
import { allRecords, newestFirst, requestsOf } from './records.ts';
import { Session } from './session.ts';
import type { StartOptions } from './start.ts';
import type { UsageRow } from './usage.ts';

export interface ConnectOptions {
  /** Gives the home, the keys, the cluster and the environment of commands. By default this process's. */
  env?: Environment;
  /** Who signs approvals and messages. By default the user's login name. */
  by?: string;
  /** Hears what a person should know, such as uncommitted changes left behind or an outage. */
  onNotice?: (text: string) => void;
  /** Hears of the engine being installed or started. */
  onProgress?: OnProgress;
}

/** Opens the store. The engine is started by the first call that needs it. */
export async function connect(options: ConnectOptions = {}): Promise<Client> {
  return new Client(await openContext(options));
}

export async function openContext(options: ConnectOptions): Promise<Context> {
  const { env = process.env, onNotice = () => {}, onProgress } = options;
  const home = belayHome(env);
  const by = options.by ?? (env.USER || env.LOGNAME || loginName());
  return {
    env,
    home,
    by,
    store: await openStore(home, env),
    link: new Link(env, onProgress),
    notify: onNotice,
  };
}

export class Client {
  readonly #context: Context;

  constructor(context: Context) {
    this.#context = context;
  }

  /** Checks the repository, the configuration and the key, then starts a session. It outlives this process. */
  async start(options: StartOptions): Promise<Session> {
    const { start } = await import('./start.ts');
    return new Session(this.#context, await start(this.#context, options));
  }

  /** The same for a campaign. With neither `each` nor `eachFrom`, a planner proposes the units. */
  async campaign(options: StartOptions & CampaignOptions): Promise<Session> {
    const { start } = await import('./start.ts');
    return new Session(this.#context, await start(this.#context, options, {}, 'campaign'));
  }

  /** The units that such a campaign would have. It needs no key, and starts nothing. */
  async listUnits(options: StartOptions & CampaignOptions): Promise<string[]> {
    return (await import('./start.ts')).dryRun(this.#context, options);
  }

  /**
   * The session with this id, or the only one whose id begins so. With `fromStore`, a stored session that
   * fits is taken without asking Temporal whether one has just started under that very id.
   */
  async session(id: string, { fromStore = false } = {}): Promise<Session> {
    return new Session(this.#context, await resolveId(this.#context, id, fromStore));
  }

  /** Sessions as last stored, newest first. */
  async list({ children = false } = {}): Promise<Status[]> {
    const statuses = (await allRecords(this.#context)).map(({ status }) => status);
    return newestFirst(statuses.filter(({ parent }) => children || !parent));
  }

  /** The open requests of all sessions and their children as last stored, oldest first. */
  async inbox(): Promise<Request[]> {
    return requestsOf(await allRecords(this.#context));
  }

  async usage(): Promise<UsageRow[]> {
    return (await import('./usage.ts')).usage(this.#context.store);
  }

  /** Deletes the sessions that ended long ago, and that no fork builds on. Their branches stay. */
  async gc(options: GcOptions): Promise<Collected> {
    return (await import('./gc.ts')).gc(this.#context, options);
  }

  /** If sessions are unfinished, brings back an engine that has died and hands it the keys. */
  async revive(): Promise<void> {
    const { env, link } = this.#context;
    if (configuredCluster(env)) return;
    if (link.hasEnsured || (await isTakenDown(env))) return;
    if ((await this.list()).some((status) => !isFinal(status))) await link.ensure();
  }

  /** Sessions run on. */
  async close(): Promise<void> {
    await this.#context.link.close();
    await this.#context.store.close();
  }
}

/** A container's user often has no name. */
function loginName(): string {
  try {
    return userInfo().username;
  } catch {
    return `user ${process.getuid?.()}`;
  }
}
