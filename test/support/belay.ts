import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { packageFile } from '../../activities/system/home.ts';
import { connect } from '../../src/index.ts';
import { say, startScriptedModel } from '../../src/testing/index.ts';
import { git, makeFolder, makeRepo, writeFiles } from './repo.ts';
import { clusterEnvironment, temporalCli } from './temporal.ts';

export const API_KEY = 'scripted-key-0123456789';

const DEFAULTS = {
  compaction: () => say('A summary of the work.'),
  judge: () => say('PASS'),
  memory: () => say('NONE'),
};

/** The default models keep their names, limits and prices, so that a test reads the same on either provider. */
function onProvider(provider, config) {
  if (provider === 'anthropic') return config;
  const names = [
    'claude-opus-5-6',
    'claude-sonnet-5-6',
    'claude-haiku-5-5',
    ...Object.keys(config.models ?? {}),
  ];
  const models = names.map((name) => [name, { provider, ...config.models?.[name] }]);
  return { ...config, models: Object.fromEntries(models) };
}

/** Polls until `check` gives something, and returns that. */
export async function eventually(check, what = String(check)) {
  for (const deadline = Date.now() + 60_000; Date.now() < deadline; await sleep(25)) {
    const value = await check();
    if (value) return value;
  }
  throw new Error(`This never came true: ${what}`);
}

/** A promise, and the function that resolves it. */
export function gate() {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  return { opened, open };
}

/**
 * Gives a test file a Belay of its own: a home, a scripted model, and a worker process on the shared Temporal
 * server. `config` is the user's config.json, with memory off unless it says otherwise.
 * `BELAY_TEST_PROVIDER=openai` moves every test to that provider.
 */
export function useBelay({
  config = {},
  env: extra = {},
  window = undefined,
  provider = process.env.BELAY_TEST_PROVIDER ?? 'anthropic',
} = {}) {
  const scripts = new Map();
  const runs = [];
  const belay = {
    env: {},
    home: '',
    model: undefined,
    client: undefined,
    worker: undefined,
    cli,
    temporal,
    start,
    follow,
    script,
    startWorker,
    killWorker,
  };

  beforeAll(async () => {
    const respond = (request) => responderOf(request)(request);
    const purposes = { compaction: respond, judge: respond, memory: respond };
    belay.model = await startScriptedModel({ apiKey: API_KEY, window, script: respond, purposes });
    const user = makeFolder();
    belay.home = join(user, '.belay');
    writeFiles(belay.home, {
      'config.json': JSON.stringify({ memory: false, ...onProvider(provider, config) }),
    });
    belay.env = {
      PATH: process.env.PATH,
      HOME: user,
      USER: 'tester',
      BELAY_HOME: belay.home,
      ANTHROPIC_API_KEY: API_KEY,
      ANTHROPIC_BASE_URL: belay.model.url,
      OPENAI_API_KEY: API_KEY,
      OPENAI_BASE_URL: `${belay.model.url}/v1`,
      ...(await clusterEnvironment()),
      ...extra,
    };
    belay.client = await connect({ env: belay.env });
    startWorker();
  });

  afterEach(async () => {
    const finished = runs.splice(0);
    await Promise.all(finished.map(({ session }) => session.stop()));
    // The scripted model refuses what the real one refuses, so this checks every request of every test.
    const refused = finished
      .flatMap((run) => run.requests({ all: true }))
      .flatMap(({ refusal }) => refusal ?? []);
    expect(refused.filter((reason) => !/prompt is too long/.test(reason))).toEqual([]);
  });

  afterAll(async () => {
    await killWorker();
    await belay.client?.close();
    await belay.model?.close();
  });

  /** Scripts a session and its children, or with '*' any other. A list is gone through once by each session, an entry a request. */
  function script(id, steps, purposes = {}) {
    scripts.set(id, { ...DEFAULTS, ...purposes, step: steps, positions: new Map() });
  }

  function responderOf({ session, purpose }) {
    const own = scripts.get(session) ?? scripts.get(session.split('.')[0]) ?? scripts.get('*');
    const kind = purpose === 'plan' ? 'step' : purpose;
    if (typeof own[kind] === 'function') return own[kind];
    const position = own.positions.get(session + kind) ?? 0;
    own.positions.set(session + kind, position + 1);
    const entry = own[kind][position];
    if (!entry) throw new Error(`${session} asked for more than its ${position} scripted ${kind} replies`);
    return typeof entry === 'function' ? entry : () => entry;
  }

  /** Starts a session in `repo`, or in a new repository that holds `files`. Other options are the session's. */
  async function start(
    steps,
    { files = { 'a.txt': 'one\n' }, repo = makeRepo(files), purposes = {}, kind = 'start', ...options } = {},
  ) {
    const id = `test-${Math.random().toString(36).slice(2, 10)}`;
    script(id, steps, purposes);
    await belay.client[kind]({ id, task: 'Do the task.', repo, sandbox: 'off', ...options });
    return follow(id, repo);
  }

  /** The means to watch a session, however it was started. */
  async function follow(id, repo) {
    const session = await belay.client.session(id);
    const run = {
      id,
      repo,
      session,
      /** Waits until the session ends or needs a person, and checks which. */
      async reaches(state) {
        const status = await session.wait();
        expect({
          state: status.state,
          why: status.state !== state && (status.result ?? status.requests),
        }).toEqual({ state, why: false });
        return status;
      },
      /** Waits for a request, and checks its kind. */
      async asks(kind) {
        const [request] = (await run.reaches('waiting')).requests;
        expect(request).toMatchObject({ kind });
        return request;
      },
      /** What the model was sent for this session's steps or, with `all`, for anything in its family. */
      requests: ({ all = false } = {}) =>
        belay.model.requests.filter((request) =>
          all
            ? request.session.split('.')[0] === id
            : request.session === id && ['step', 'plan'].includes(request.purpose),
        ),
      /** The tool results that the model has been sent, in order. */
      results: () => run.requests().flatMap(({ results }) => results),
      async events(type) {
        const events = [];
        for await (const event of session.events()) if (!type || event.type === type) events.push(event);
        return events;
      },
      /** A file on the result branch. */
      landed: (path) => git(repo, 'show', `belay/${id}:${path}`),
      /** A file in the workspace, or undefined. */
      async file(path) {
        const { workspace } = await session.status();
        return workspace && existsSync(join(workspace, path))
          ? readFileSync(join(workspace, path), 'utf8')
          : undefined;
      },
    };
    runs.push(run);
    return run;
  }

  function execute(program, args, { cwd = belay.env.HOME, env = {} } = {}) {
    return new Promise((resolve) => {
      execFile(program, args, { cwd, env: { ...belay.env, ...env } }, (error, stdout, stderr) =>
        resolve({ status: error?.code ?? 0, stdout, stderr }),
      ).stdin.end();
    });
  }

  /** Runs the built command. */
  function cli(args, options) {
    return execute(process.execPath, [packageFile('dist/belay.js'), ...args], options);
  }

  /** Runs Temporal's own CLI. */
  function temporal(...args) {
    return execute(temporalCli, args);
  }

  function startWorker() {
    const stdio = ['ignore', 'ignore', process.env.SHOW_WORKER ? 'inherit' : 'ignore'];
    belay.worker = spawn(process.execPath, [packageFile('dist/belay.js'), 'worker'], {
      env: belay.env,
      stdio,
    });
    return belay.worker;
  }

  async function killWorker(worker = belay.worker) {
    if (worker?.kill('SIGKILL')) await once(worker, 'exit');
  }

  return belay;
}
