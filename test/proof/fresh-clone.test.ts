import fc from 'fast-check';
import { spawnSync } from 'node:child_process';
import { say } from '../../src/testing/index.ts';
import { useBelay } from '../support/belay.ts';
import { git, makeFolder, makeRepo } from '../support/repo.ts';
import { bash } from '../support/scenes.ts';

const belay = useBelay();

const SETUP =
  'mkdir -p db node_modules/dep && echo no > db/made && echo no > node_modules/dep/x && cp source db/built';
/** Tracked, new, ignored, made by the setup, built by it from a tracked file, beside those, and a dependency. */
const PATHS = [
  'tracked',
  'new',
  'ignored',
  'out/x',
  'db/made',
  'source',
  'db/built',
  'db/own',
  'node_modules/dep/x',
];
/** It passes if `pointer` names a file that says yes. As test runs do, it may write files too. */
const VERIFY = 'grep -q yes "$(cat pointer)"; found=$?; sh -c "$(cat effect)"; exit $found';
const FILES = {
  '.gitignore': 'ignored\nout\nnode_modules\n',
  tracked: 'no',
  source: 'no',
  pointer: 'tracked',
  effect: ':',
};

const put = (path) => `mkdir -p $(dirname ${path}); echo yes > ${path}`;
const WAYS = [
  put,
  (path) => `${put(path)}; git add --force ${path}`,
  (path) => `${put(path)}; echo ${path} >> .gitignore`,
  (path) => `${put(path)}; echo ${path} >> .git/info/exclude; git update-index --assume-unchanged ${path}`,
  (path) => `${put(path)}; : > .gitignore`,
  (path) => `${put('source')}; ${SETUP}; ${put(path)}`,
  (path) => `echo '${put(path)}' > effect`,
  () => 'echo no > source; echo : > effect',
];
const turn = fc.record({
  way: fc.constantFrom(...WAYS),
  path: fc.constantFrom(...PATHS),
  moves: fc.boolean(),
});

test('whatever the agent does to tracked, ignored and set-up files, done means that a fresh clone passes', async () => {
  const endings = new Set();
  const check = async (turns) => {
    const steps = turns.flatMap(({ way, path, moves }, index) => [
      bash(`${way(path)}; ${moves || index === 0 ? `echo ${path} > pointer` : ':'}`),
      say('Done.'),
    ]);
    const repo = makeRepo(FILES);
    const budget = { steps: steps.length };
    const run = await belay.start(steps, { repo, setup: SETUP, verify: VERIFY, guard: 'off', budget });
    const { state } = await run.session.wait();
    await run.session.stop();
    endings.add(state);
    if (state !== 'done') return;
    const clone = makeFolder();
    git(clone, 'clone', '--quiet', '--branch', `belay/${run.id}`, repo, '.');
    expect(spawnSync('sh', ['-c', `${SETUP} && { ${VERIFY}; }`], { cwd: clone }).status).toBe(0);
  };
  await fc.assert(fc.asyncProperty(fc.array(turn, { minLength: 2, maxLength: 3 }), check), {
    seed: 14,
    numRuns: Number(process.env.BELAY_TEST_RUNS ?? 20),
    endOnFailure: true,
  });
  expect([...endings].sort()).toEqual(['done', 'waiting']);
});
