// What a campaign's log says of its units. It is pure, so that the web page can keep one up to date too.
import type { UnitChange, UnitState } from '../../workflows/protocol/campaign.ts';
import type { SessionEvent } from '../../workflows/protocol/events.ts';
import type { Status } from '../../workflows/protocol/status.ts';

type Spend = Status['spent'];

type UnitsEvent = SessionEvent & { type: 'units' };

/** What a stretch of the log says. */
export interface UnitNews {
  /** Where the stretch ends, and the next begins. */
  cursor: number;
  /** Set if the units were listed in it. */
  names?: string[];
  events: UnitsEvent[];
}

export interface Unit extends Omit<UnitChange, 'index'> {
  state: UnitState;
  /** A task that works alone, such as `--before`. It is not among the campaign's counts. */
  solo?: boolean;
}

interface History {
  latest: Unit;
  /** By session, since a unit that is done again may get a new one. Undefined where the log does not say. */
  spent: Map<string, Spend | undefined>;
}

export class UnitLog {
  #names: string[] = [];
  readonly #histories = new Map<number | string, History>();
  readonly #seen = new Set<string>();

  add({ names, events }: UnitNews): void {
    this.#names = names ?? this.#names;
    for (const event of events) {
      if (!this.#seen.has(event.id)) this.#apply(event);
      this.#seen.add(event.id);
    }
  }

  #apply({ state, units }: UnitsEvent): void {
    for (const { index, ...unit } of units) {
      const key = index ?? unit.session ?? unit.name;
      const { latest: earlier, spent = new Map<string, Spend>() } = this.#histories.get(key) ?? {};
      const latest = {
        ...(earlier?.escalated && { escalated: true }),
        // How it failed is still why it did not land.
        ...(state === 'skipped' && earlier?.state === 'parked' && { failure: earlier.failure }),
        ...unit,
        state,
        ...(index === undefined && { solo: true }),
      };
      const history: History = { latest, spent };
      if (unit.session && !unit.byScript) history.spent.set(unit.session, unit.spent);
      this.#histories.set(key, history);
    }
  }

  /** The sessions whose cost the log lacks: those under way, and those that version 1 logged. */
  sessionsWithoutSpend(): string[] {
    return [...this.#histories.values()].flatMap(({ spent }) =>
      [...spent.keys()].filter((id) => !spent.get(id)),
    );
  }

  /** The listed units in their order, and then the tasks that work alone. */
  units({ requests }: Pick<Status, 'requests'>, moreSpend?: Map<string, Spend | undefined>): Unit[] {
    const listed = this.#names.map(
      (name, index): History =>
        this.#histories.get(index) ?? { latest: { name, state: 'pending' }, spent: new Map() },
    );
    const asking = new Set(requests.map(({ session }) => session));
    return [...listed, ...this.#solos()].map(({ latest, spent }) => ({
      ...latest,
      state: latest.state === 'running' && asking.has(latest.session ?? '') ? 'waiting' : latest.state,
      spent: total([...spent].map(([session, logged]) => logged ?? moreSpend?.get(session))),
    }));
  }

  #solos(): History[] {
    const solos = [...this.#histories.values()].filter(({ latest }) => latest.solo);
    // A sync that was skipped is made up for by a later one.
    return solos.filter(
      ({ latest }, place) =>
        latest.state !== 'skipped' ||
        !solos.slice(place + 1).some((later) => later.latest.name === latest.name),
    );
  }
}

function total(parts: (Spend | undefined)[]): Spend {
  return parts
    .filter((part) => part !== undefined)
    .reduce(
      (sum, { usd, tokens }) => ({
        usd: sum.usd === null || usd === null ? null : sum.usd + usd,
        tokens: sum.tokens + tokens,
      }),
      { usd: 0, tokens: 0 },
    );
}
