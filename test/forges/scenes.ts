// What the tests of following share, whichever forge they run on.
import { call, say } from '../../src/testing/index.ts';
import { eventually } from '../support/belay.ts';

export const write = (path, content) => call('write', { path, content });

/** An agent that acts on the last thing that it was told: `[words, call, answer]`. Anything else is a mistake. */
export function agent(...rules) {
  const pending = new Map();
  return (request) => {
    const { session, results, lastUserText } = request;
    if (results.length > 0) return say(pending.get(session));
    const [, act, answer] = rules.findLast(([words]) => lastUserText.includes(words)) ?? [];
    if (!answer) throw new Error(`The agent did not expect this:\n${lastUserText}`);
    pending.set(session, answer);
    return (typeof act === 'function' ? act(request) : act) ?? say(answer);
  };
}

/** Waits until the session rests, and `holds` is true of its status. */
export const settles = (run, holds) =>
  eventually(
    async () => {
      const status = await run.session.wait();
      if (status.state !== 'done') throw new Error(JSON.stringify(status.requests[0] ?? status.result));
      return (await holds(status)) && status;
    },
    String(holds),
    120_000,
  );

export const asks = (run, kind) =>
  eventually(async () => (await run.session.status()).requests.find((request) => request.kind === kind));

export const sentToModel = (run) => JSON.stringify(run.requests({ all: true }).map(({ text }) => text));
