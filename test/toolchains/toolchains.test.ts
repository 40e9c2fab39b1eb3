// Needs the package managers on PATH, and their registries.
import { call, say } from '../../src/testing/index.ts';
import { useBelay } from '../support/belay.ts';
import { commitFiles, git, makeFolder, makeRepo, writeFiles } from '../support/repo.ts';
import { bash } from '../support/scenes.ts';
import { inShell, TOOLCHAIN_ENV } from '../support/toolchains.ts';
import { warmCaches } from '../support/warm-caches.ts';
import { PROJECTS } from './projects.ts';

const belay = useBelay({ env: TOOLCHAIN_ENV, byTurn: true });

const configure = (config) =>
  writeFiles(belay.home, { 'config.json': JSON.stringify({ memory: false, ...config }) });
const checksOf = async (run, check) =>
  (await run.events('check-ended')).filter((event) => event.check === check);

describe.each(PROJECTS)('$name', ({ files, warm, install, source, verify, add, asksRegistry }) => {
  const start = (steps, more = {}) => belay.start(steps, { repo, verify, sandbox: undefined, ...more });
  const change = (to) => call('write', { path: source, content: files[source].replace('"hello"', to) });
  const userCaches = () =>
    inShell(
      belay,
      belay.env.HOME,
      'find .npm .cache .local .m2 .cargo go -type f -printf "%p %s %T@\\n" 2>&- | sort',
    );
  let repo;

  beforeAll(async () => {
    if (warm) await warmCaches(belay, warm);
    repo = makeRepo(files);
    inShell(belay, repo, `${install} && ${verify}`);
    commitFiles(repo, {});
  });

  test('a right change ends done, on what the user has installed and with no registry in reach', async () => {
    configure({ permissions: { deny: asksRegistry ? [] : ['fetch(*)'] } });
    const run = await start([change('("hello")')]).finally(() => configure({}));
    await run.reaches('done');
    expect(await checksOf(run, 'setup')).toEqual([]);
    expect(await checksOf(run, 'verify')).toMatchObject([{ passed: true, baseline: true }, { passed: true }]);
    expect(git(repo, 'diff', '--name-only', 'main', `belay/${run.id}`)).toBe(source);
  });

  test('a breaking change does not', async () => {
    const run = await start([change('"goodbye"'), say('Done.'), call('ask', { question: 'What now?' })]);
    await run.asks('question');
    expect(run.requests().at(-1).lastUserText).toContain('The task is not finished');
    expect((await checksOf(run, 'verify')).map(({ passed }) => passed).slice(0, 2)).toEqual([true, false]);
  });

  test("the agent installs a package with no request, and the user's caches stay as they are", async () => {
    const before = userCaches();
    const run = await start([bash(add)]);
    await run.reaches('done');
    expect(run.results()).toMatchObject([{ isError: false }]);
    expect(userCaches()).toBe(before);
  });

  test('in a fresh clone, the dependencies arrive by themselves', async () => {
    const clone = makeFolder();
    git(clone, 'clone', '--quiet', repo, '.');
    const run = await start([change('("hello")')], { repo: clone });
    await run.reaches('done');
    expect(git(clone, 'diff', '--name-only', 'main', `belay/${run.id}`)).toBe(source);
  });
});
