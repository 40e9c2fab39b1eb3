// Sessions that are held at a chosen point, so that a test can strike exactly there.
import { existsSync, readFileSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { call, say } from '../../src/testing/index.ts';
import { eventually } from '../support/belay.ts';
import { git, makeRepo, writeFiles } from '../support/repo.ts';
import { startRig } from './rig.ts';

export const bash = (command, more = {}) => call('bash', { command, ...more });

/** A command that waits half-way for `release`. */
export const HELD =
  'echo before | tee -a log; until [ -e .git/go ]; do sleep 0.05; done; echo after | tee -a log';

/** Gives a group of tests an engine of its own. `options` gives those of `startRig`. */
export function useRig(options = () => ({})) {
  const scripts = new Map();
  const rig = { start, inCommand, atApproval };

  /** The reply depends on the turn alone, so a repeated request gets the same one. */
  function script(request) {
    const entry = scripts.get(request.session)[request.turns] ?? say('Done.');
    return typeof entry === 'function' ? entry(request) : entry;
  }

  beforeAll(async () => Object.assign(rig, await startRig({ script, ...(await options()) })));
  afterEach(() => expect(rig.model.requests.flatMap(({ refusal }) => refusal ?? [])).toEqual([]));
  afterAll(() => rig.close());

  async function start(replies, more = {}) {
    const id = `crash-${String.fromCharCode(97 + scripts.size)}`;
    const repo = makeRepo({ 'a.txt': 'one\n' });
    scripts.set(id, replies);
    const session = await rig.client.start({ id, task: 'Do the task.', repo, sandbox: 'off', ...more });
    const { workspace } = await session.status();
    const requests = () => rig.model.requests.filter((request) => request.session === id);
    return {
      ...{ id, repo, session, workspace, requests },
      turns: () => requests().map(({ turns }) => turns),
      results: () => requests().flatMap(({ results }) => results.map(({ text }) => text)),
      landed: (path) => git(repo, 'show', `belay/${id}:${path}`),
      file: (path) => existsSync(join(workspace, path)) && readFileSync(join(workspace, path), 'utf8'),
      release: () => writeFiles(workspace, { '.git/go': '' }),
      async reaches(state) {
        const status = await session.wait();
        expect(status.state === state || status).toBe(true);
        return status;
      },
    };
  }

  /** A session in the middle of `HELD`. */
  async function inCommand(more = {}, input = {}) {
    const run = await start([bash(HELD, input)], more);
    await eventually(() => run.file('log'));
    return run;
  }

  /** A session whose first command waits for approval. */
  async function atApproval() {
    const run = await start([bash('echo approved | tee -a log')], { mode: 'ask' });
    await run.reaches('waiting');
    return run;
  }

  return rig;
}

export function filesUnder(folder) {
  return readdirSync(folder, { recursive: true })
    .map((name) => join(folder, name))
    .filter((path) => statSync(path, { throwIfNoEntry: false })?.isFile());
}

/** The session ended well, `HELD` ran once, its output reached the model, and no reply was bought twice. */
export async function expectRanOnce(run) {
  await run.reaches('done');
  expect([run.landed('log'), run.results(), run.turns()]).toEqual([
    'before\nafter',
    ['before\nafter'],
    [0, 1],
  ]);
}
