import type { Purpose } from '../../activities/model/types.ts';
import { AUDITOR, FINDINGS_NOTE } from '../../workflows/protocol/proof.ts';
import type { RecordedRequest } from './recorded.ts';
import { say, type Reply } from './replies.ts';

type Responder = (request: RecordedRequest) => Reply | Promise<Reply>;

/** A function of the request, or a list that each session goes through once, an entry a request. */
export type Script = Responder | readonly (Reply | Responder)[];

export interface Scripts {
  /** Answers `step` and `plan` requests. */
  script: Script;
  /** Answers the other purposes, each of which has a default. */
  purposes?: Partial<Record<Exclude<Purpose, 'step' | 'plan'>, Script>>;
}

const DEFAULTS = {
  compaction: () => say('Summary: the work so far went as planned, and the task is still open.'),
  judge: () => say('PASS'),
  audit: () => say('PASS'),
  memory: () => say('NONE'),
};

export function responderFor({ script, purposes }: Scripts): Responder {
  const main = play(script);
  const others = new Map(
    Object.entries({ ...DEFAULTS, ...purposes }).map(([purpose, other]) => [purpose, play(other)]),
  );
  return (request) => (others.get(request.purpose) ?? main)(request);
}

function play(script: Script): Responder {
  if (typeof script === 'function') return script;
  const positions = new Map<string, number>();
  return (request) => {
    // Each audit is a session of its own, but a list of verdicts is one for the session that is audited.
    const session = request.session.replace(new RegExp(`\\.${AUDITOR}-\\d+$`), '');
    const position = positions.get(session) ?? 0;
    // A script that ends before the guard has spoken stands by its last answer.
    const entry =
      script[position] ?? (request.lastUserText.includes(FINDINGS_NOTE) ? script.at(-1) : undefined);
    if (!entry) throw new Error(`all ${script.length} replies are used up, and the session asked for more`);
    positions.set(session, position + 1);
    return typeof entry === 'function' ? entry(request) : entry;
  };
}
