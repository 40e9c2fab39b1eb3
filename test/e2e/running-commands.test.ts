import { call, say } from '../../src/testing/index.ts';
import { eventually, useBelay } from '../support/belay.ts';
import { makeFolder, writeFiles } from '../support/repo.ts';
import { bash } from '../support/scenes.ts';
import { openTerminal } from '../terminal/tmux.ts';

const belay = useBelay({ byTurn: true });

/** A command that prints `word`, and runs until `release`. The word is not in its title. */
function held(word) {
  const folder = makeFolder();
  writeFiles(folder, { say: `${word}\n` });
  return {
    command: `cat ${folder}/say; until [ -e ${folder}/go ]; do sleep 0.05; done`,
    release: () => writeFiles(folder, { go: '' }),
  };
}

const running = (run, word) =>
  eventually(
    async () => (await run.session.commands()).find(({ lastLines }) => lastLines.includes(word)),
    word,
  );

test('every view shows the end of a flood as text, and its silence, also after the worker has died', async () => {
  const { command, release } = held('10%\r100%\nthe \u202eend');
  const run = await belay.start([bash(`seq 100000; ${command}`)]);
  await running(run, '100%');
  const history = () => belay.temporal('workflow', 'show', '-w', run.id, '-o', 'json');
  const before = await history();

  const terminal = openTerminal(['attach', run.id], { cwd: run.repo, env: belay.env });
  const plain = openTerminal(['attach', run.id, '--json'], { cwd: run.repo, env: belay.env });
  try {
    const piped = belay.launch(['attach', run.id]);
    const lines = '│ 100000\n  │ 100%\n  │ the \\u{202e}end\n  └ running for ';
    for (const view of [terminal, plain, piped]) await view.shows(lines);
    for (const view of [terminal, plain]) await view.shows('silent for');
    expect(plain.history().match(/running for/g)).toHaveLength(1);
    expect((await belay.cli(['status', run.id])).stdout).toContain(lines);
  } finally {
    terminal.close();
    plain.close();
  }
  expect(await history()).toEqual(before);

  const [{ silentSeconds }] = await run.session.commands();
  await belay.killWorker();
  belay.startWorker();
  await running(run, '100%');
  const { commands } = JSON.parse((await belay.cli(['status', run.id, '--json'])).stdout);
  expect(commands).toMatchObject([{ session: run.id, title: expect.stringMatching(/^bash: seq/) }]);
  expect(commands[0].silentSeconds).toBeGreaterThanOrEqual(silentSeconds);
  release();
  expect(await run.reaches('done')).not.toHaveProperty('commands');
});

test("set-up, a subagent's wait for a job and verify are each shown while they run, and no longer", async () => {
  const [setup, job, verify] = ['installing', 'building', 'testing'].map(held);
  const script = ({ session, turns, results }) => {
    if (!session.includes('.'))
      return turns ? say('Done.') : call('delegate', { agent: 'coder', task: 'Build' });
    if (turns === 0) return bash(`touch built; ${job.command}`, { background: true });
    return turns === 1
      ? call('job', { id: /job-\w+/.exec(results[0].text)[0], action: 'wait' })
      : say('Built.');
  };
  const run = await belay.start(script, {
    setup: setup.command,
    verify: `test -e built && { ${verify.command}; }`,
  });
  for (const [word, { release }, title, session] of [
    ['installing', setup, 'setup: cat', run.id],
    ['building', job, 'job: wait', `${run.id}.coder-1`],
    ['testing', verify, 'verify: test', run.id],
  ]) {
    await running(run, word);
    expect((await run.session.status()).commands).toMatchObject([
      { session, title: expect.stringContaining(title), lastLines: [word] },
    ]);
    release();
  }
  await run.reaches('done');
});

test("a campaign shows its units' checks and its own, and a unit only its own", async () => {
  const [unit, final] = ['unit', 'final'].map(held);
  const run = await belay.start(({ turns }) => (turns ? say('Done.') : bash('touch $BELAY_UNIT.new')), {
    kind: 'campaign',
    task: 'Convert {unit}',
    each: '*.txt',
    files: { 'a.txt': '', 'b.txt': '' },
    verifyUnit: `test -e {unit}.new && { ${unit.command}; }`,
    finalVerify: `test -e a.txt.new && { ${final.command}; }`,
  });
  await eventually(
    async () => (await run.session.commands()).filter(({ lastLines }) => lastLines[0]).length === 2,
  );
  const [{ session, unit: name }] = await run.session.commands();
  expect(await (await belay.client.session(session)).commands()).toMatchObject([{ session }]);
  expect((await belay.cli(['status', run.id])).stdout).toContain(`● ${name} · verify: `);
  unit.release();
  expect(await running(run, 'final')).toMatchObject({ session: run.id });
  final.release();
  await run.reaches('done');
});
