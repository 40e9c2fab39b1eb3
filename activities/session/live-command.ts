import type { SessionRef } from '../../workflows/protocol/session.ts';
import { TEXT_LIMITS } from '../../workflows/protocol/status.ts';
import { oneLine } from '../../workflows/protocol/text.ts';
import { rootOf } from '../store/ledger.ts';
import type { Store } from '../store/store.ts';
import { maskSecrets } from '../system/secrets.ts';
import type { Work } from './work.ts';

// Each running command has one record, under its root session, so one read finds those of a whole campaign.
// The event log would not do: it only grows, so it stops taking a command's output after a while.

/** A command that ends sooner is never written. */
const WRITE_MS = 400;
const BEAT_MS = 10_000;
/** A record that has not been renewed for this long was left by a worker that died. */
const EXPIRY_MS = 3 * BEAT_MS;
const TAIL_LENGTH = 4000;

export interface CommandRecord {
  session: SessionRef;
  /** The name of the campaign's unit that it is run for. */
  unit?: string;
  /** The key of the job, or of the work that waits for it. */
  call: string;
  title: string;
  startedAt: number;
  /** Absent until it has printed something. */
  outputAt?: number;
  /** The end of its output. */
  tail: string;
  seenAt: number;
}

/** The commands that `session` and those below it are running, oldest first. */
export async function listCommands(store: Store, session: SessionRef): Promise<CommandRecord[]> {
  const records = await store.list<CommandRecord>(tableOf(session));
  return records
    .filter(({ session: { uuid, ancestors } }) => [uuid, ...ancestors].includes(session.uuid))
    .filter(({ seenAt }) => Date.now() - seenAt < EXPIRY_MS)
    .sort((a, b) => a.startedAt - b.startedAt);
}

/** Keeps a command's record up to date until `end`. It is only for people, so a failing store fails no command. */
export class LiveCommand {
  private readonly record: CommandRecord;
  private readonly timer = setInterval(() => this.writeIfDue(), WRITE_MS);
  private hasNews = true;
  /** What an earlier worker wrote. It stands until the runner has sent the output again. */
  private earlier?: CommandRecord;
  private writing?: Promise<void>;

  constructor(
    private readonly work: Work,
    call: string,
    title: string,
    secrets: string[] = [],
  ) {
    const shown = oneLine(maskSecrets(title, [...work.secrets(), ...secrets]), TEXT_LIMITS.preview);
    const { session, spec } = work;
    this.record = {
      session,
      unit: spec.unit,
      call,
      title: shown,
      startedAt: Date.now(),
      tail: '',
      seenAt: 0,
    };
  }

  add(output: string): void {
    if (!output) return;
    // The cut may fall inside a character.
    this.record.tail = (this.record.tail + output).slice(-TAIL_LENGTH).replace(/^[\uDC00-\uDFFF]/, '');
    this.record.outputAt = Date.now();
    this.hasNews = true;
  }

  async end(): Promise<void> {
    clearInterval(this.timer);
    await this.writing;
    await this.work.store.delete(tableOf(this.work.session), this.record.call).catch(() => undefined);
  }

  private writeIfDue(): void {
    if (this.writing || !(this.hasNews || Date.now() - this.record.seenAt >= BEAT_MS)) return;
    this.writing = this.write()
      .catch(() => undefined)
      .finally(() => (this.writing = undefined));
  }

  private async write(): Promise<void> {
    const { record } = this;
    const { store } = this.work;
    const table = tableOf(record.session);
    if (record.seenAt === 0)
      this.earlier = await store.get<CommandRecord>(table, record.call).catch(() => undefined);
    const { earlier } = this;
    if (earlier) {
      // After a worker's restart the runner sends the output again, which must not pass for new.
      record.startedAt = earlier.startedAt;
      if (record.tail === earlier.tail) record.outputAt = earlier.outputAt;
      if (record.tail) this.earlier = undefined;
    }
    this.hasNews = false;
    record.seenAt = Date.now();
    await store.put(table, record.call, { ...(this.earlier ?? record), seenAt: record.seenAt });
  }
}

function tableOf(session: SessionRef): string {
  return `commands/${rootOf(session)}`;
}
