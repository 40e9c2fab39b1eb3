// Work that a release is left in the middle of. Each scene brings its work to that point, and returns the function
// that finishes it under the next build and checks the result. They need `byTurn` and `CONFIG`.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { call, fault, say } from '../../src/testing/index.ts';
import { commitFiles, git, makeFolder, makeRepo, writeFiles } from '../support/repo.ts';
import { bash, expectRanOnce, HELD, inCommand, release } from '../support/scenes.ts';
import { eventually, gate } from '../support/wait.ts';

export const CONFIG = {
  memory: true,
  notify: { command: 'true' },
  hooks: { Stop: [{ hooks: [{ type: 'command', command: 'true' }] }] },
};

const write = (path, content) => call('write', { path, content });
const count = (text, part) => text.split(part).length - 1;

/** A command that stays running until `end`, wherever it is run, and counts its runs. */
function heldCommand() {
  const folder = makeFolder();
  const runs = join(folder, 'runs');
  const waiting = `until [ -e ${folder}/go ]; do sleep 0.1; done`;
  return {
    command: `echo >> ${runs}; ${waiting}`,
    /** The same, but not counted. */
    waiting,
    begun: () => eventually(() => existsSync(runs)),
    end: () => writeFiles(folder, { go: '' }),
    runs: () => readFileSync(runs).length,
  };
}

/** Leaves a session at a request, and later checks that the very same one is open. */
async function parked(run, kind) {
  const request = await run.asks(kind);
  return async () => expect(await run.asks(kind)).toEqual(request);
}

/** The script of a session whose subagent runs `command`. */
const delegating =
  (command) =>
  ({ session, turns }) => {
    if (turns > 0) return say('It ran.');
    return session.includes('.') ? bash(command) : call('delegate', { agent: 'coder', task: 'Run it.' });
  };

const SESSION_SCENES = {
  async 'mid-reply, with an unread message and a changed budget'(belay) {
    const held = gate();
    const run = await belay.start([bash('echo once >> log'), fault.hang(bash('true'), held.opened)]);
    await eventually(() => run.turns().includes(1));
    await run.session.send('Mind the docs');
    await run.session.setBudget({ usd: 7 });
    const { spent } = await run.session.status();
    return async () => {
      held.open();
      const status = await run.reaches('done');
      expect([run.landed('log'), status.budget.usd]).toEqual(['once', 7]);
      expect(status.spent.tokens).toBeGreaterThan(spent.tokens);
      expect(count(run.requests().at(-1).text, 'Mind the docs')).toBe(1);
    };
  },

  async 'mid-command'(belay) {
    const run = await inCommand(belay);
    return async () => {
      release(run);
      await expectRanOnce(run);
    };
  },

  async 'mid-command, to be interrupted'(belay) {
    const run = await inCommand(belay);
    return async () => {
      await run.session.send('Enough', { interrupt: true });
      await run.reaches('done');
      expect([run.landed('log'), run.results()[0].text]).toEqual([
        'before',
        expect.stringContaining('before'),
      ]);
    };
  },

  async 'with a job in the background'(belay) {
    const job = ({ results }) => /job-\w+/.exec(results[0].text)[0];
    let id;
    const run = await belay.start([
      bash(HELD, { background: true }),
      (request) => ((id = job(request)), call('ask', { question: 'Go on?' })),
      bash('touch .git/go'),
      () => call('job', { id, action: 'wait' }),
    ]);
    const isSame = await parked(run, 'question');
    return async () => {
      await isSame();
      await run.session.approve();
      await run.reaches('done');
      expect([run.landed('log'), run.results().at(-1).text]).toEqual([
        'before\nafter',
        expect.stringContaining('after'),
      ]);
    };
  },

  async 'parked for an approval, with a rule remembered'(belay) {
    const run = await belay.start([bash('touch one'), bash('echo two >> log'), bash('touch one')], {
      mode: 'ask',
    });
    await run.asks('tool');
    await run.session.approve({ remember: true });
    const isSame = await parked(run, 'tool');
    return async () => {
      await isSame();
      await run.session.approve();
      await run.reaches('done');
      expect(run.landed('log')).toBe('two');
    };
  },

  async 'parked for budget, after a compaction'(belay) {
    const steps = [bash('echo one >> log'), fault.overflow(), bash('echo two >> log'), say('Done.')];
    const run = await belay.start(() => steps.shift(), { budget: { steps: 2 } });
    const isSame = await parked(run, 'budget');
    return async () => {
      await isSame();
      await run.session.approve();
      expect([(await run.reaches('done')).budget.steps, run.landed('log')]).toEqual([4, 'one\ntwo']);
    };
  },

  async 'parked for a review, after a plan and a judge'(belay) {
    const steps = [call('propose_plan', { plan: 'Fix it.' }), write('b.txt', 'two\n')];
    const run = await belay.start(steps, { mode: 'plan', judge: 'Any', review: true });
    await run.asks('plan');
    await run.session.approve();
    const isSame = await parked(run, 'review');
    return async () => {
      await isSame();
      await run.session.approve();
      await run.reaches('done');
      expect(run.landed('b.txt')).toBe('two');
    };
  },

  async 'parked on an activity that failed'(belay) {
    const run = await belay.start([write('b.txt', 'two\n'), call('ask', { question: 'Done?' })]);
    await run.asks('question');
    // A ref below the branch's name keeps the branch from being written.
    const [branch, obstacle] = [`refs/heads/belay/${run.id}`, `refs/heads/belay/${run.id}/obstacle`];
    git(run.repo, 'update-ref', '-d', branch);
    git(run.repo, 'update-ref', obstacle, 'main');
    await run.session.approve();
    const isSame = await parked(run, 'fault');
    return async () => {
      await isSame();
      git(run.repo, 'update-ref', '-d', obstacle);
      await run.session.approve();
      await run.reaches('done');
      expect(run.landed('b.txt')).toBe('two');
    };
  },

  async 'paused after an interrupt and a rewind'(belay) {
    const run = await belay.start([
      write('b.txt', 'two\n'),
      (request) => (request.text.includes('Again') ? say('Done.') : bash(HELD)),
    ]);
    await eventually(() => run.requests().length === 2);
    await eventually(async () => (await run.session.status()).doing?.includes('echo before'));
    await run.session.interrupt();
    await run.session.rewind(1);
    await run.reaches('paused');
    return async () => {
      await run.reaches('paused');
      await run.session.send('Again');
      await run.reaches('done');
      expect(git(run.repo, 'ls-tree', '--name-only', `belay/${run.id}`)).toBe('a.txt\nb.txt');
    };
  },

  async asleep(belay) {
    const run = await belay.start([call('sleep', { seconds: 3000 })]);
    const until = await eventually(async () => (await run.session.status()).until);
    return async () => {
      await eventually(async () => (await run.session.status()).until === until);
      await run.session.send('Wake up');
      await run.reaches('done');
      expect(run.turns().slice(0, 2)).toEqual([0, 1]);
    };
  },

  async 'mid-setup'(belay) {
    const setup = heldCommand();
    const run = await belay.start([write('b.txt', 'two\n')], { setup: setup.command });
    await setup.begun();
    return async () => {
      setup.end();
      await run.reaches('done');
      expect([setup.runs(), run.landed('b.txt')]).toEqual([1, 'two']);
    };
  },

  async 'mid-verify'(belay) {
    const verify = heldCommand();
    const run = await belay.start([write('b.txt', 'two\n')], {
      verify: `[ -e b.txt ] || exit 1; ${verify.command}`,
    });
    await verify.begun();
    return async () => {
      verify.end();
      await run.reaches('done');
      expect([verify.runs(), run.landed('b.txt')]).toEqual([1, 'two']);
    };
  },

  async 'with a child mid-command'(belay) {
    const held = heldCommand();
    const run = await belay.start(delegating(held.command));
    await held.begun();
    return async () => {
      held.end();
      await run.reaches('done');
      expect([held.runs(), run.results()[0].text]).toEqual([1, expect.stringContaining('It ran.')]);
    };
  },

  async 'with a child that is parked'(belay) {
    const run = await belay.start(delegating('echo once >> log'), { mode: 'ask' });
    const isSame = await parked(run, 'tool');
    return async () => {
      await isSame();
      await run.session.approve();
      await run.reaches('done');
      expect(run.landed('log')).toBe('once');
    };
  },

  async "started from Temporal's CLI"(belay) {
    const [id, repo] = [`outside-${Date.now()}`, makeRepo({ 'a.txt': 'one\n' })];
    belay.script(id, [bash('echo once >> log')]);
    await belay.startWorkflow(id, { task: 'Do the task.', repo, mode: 'ask', sandbox: 'off' });
    const run = belay.follow(id, repo);
    const isSame = await parked(run, 'tool');
    return async () => {
      await isSame();
      await belay.signalWorkflow(id, 'approval', { id: (await run.asks('tool')).id, decision: 'allow' });
      await run.reaches('done');
      expect(run.landed('log')).toBe('once');
    };
  },

  async 'done, after a sync'(belay) {
    const run = await belay.start([
      write('b.txt', 'two\n'),
      say('Done.'),
      say('It holds.'),
      write('d.txt', 'four\n'),
    ]);
    await run.reaches('done');
    commitFiles(run.repo, { 'c.txt': 'three\n' });
    await run.session.sync();
    await run.reaches('done');
    return async () => {
      await run.session.send('One more');
      await run.reaches('done');
      expect(['b.txt', 'c.txt', 'd.txt'].map(run.landed)).toEqual(['two', 'three', 'four']);
    };
  },
};

const unitOf = ({ text }) => /^Convert (.*)$/m.exec(text)?.[1];
const convert = (unit) => bash(`echo new >> ${unit}`);

/** `steps` gives the calls for a unit. */
function campaign(belay, names, steps, options = {}) {
  const script = (request) => steps(unitOf(request), request)[request.turns] ?? say('Converted.');
  const files = Object.fromEntries(names.map((name) => [name, 'old\n']));
  return belay.start(script, { kind: 'campaign', task: 'Convert {unit}', each: '*.txt', files, ...options });
}

async function expectEachLandedOnce(run, names) {
  expect((await run.reaches('done')).units).toMatchObject({ total: names.length, landed: names.length });
  expect(names.map(run.landed)).toEqual(names.map(() => 'old\nnew'));
  const subjects = git(run.repo, 'log', '--no-merges', '--format=%s', `main..belay/${run.id}`).split('\n');
  expect(subjects.sort()).toEqual(names.map((name) => `Convert ${name}`));
}

const hasLanded = (run, landed) =>
  eventually(async () => (await run.session.status()).units.landed === landed);

const CAMPAIGN_SCENES = {
  async 'a campaign mid-landing, with a unit mid-command and another that has left its slot'(belay) {
    const [verify, command] = [heldCommand(), heldCommand()];
    const names = ['a.txt', 'b.txt', 'c.txt', 'd.txt', 'e.txt'];
    const steps = (unit) =>
      ({
        'a.txt': [convert(unit), call('ask', { question: 'Sure?' })],
        'b.txt': [convert(unit), bash(command.command)],
        'd.txt': [convert(unit), bash(command.waiting)],
      })[unit] ?? [convert(unit)];
    const run = await campaign(belay, names, steps, {
      parallel: 2,
      verify: `[ "$(grep -l new *.txt)" = c.txt ] || exit 0; ${verify.command}`,
    });
    await Promise.all([verify.begun(), command.begun()]);
    const isSame = await parked(run, 'question');
    return async () => {
      await isSame();
      await run.session.approve();
      verify.end();
      command.end();
      await expectEachLandedOnce(run, names);
      expect([verify.runs(), command.runs()]).toEqual([1, 1]);
    };
  },

  async 'a planned campaign at its last review, after advice, a change of slots and a sync'(belay) {
    const names = ['a.txt', 'b.txt'];
    const steps = (unit, { tools }) =>
      tools.includes('propose_units')
        ? [call('propose_units', { units: names.map((name) => ({ name })) })]
        : [convert(unit), ...(unit === 'a.txt' ? [call('ask', { question: 'Sure?' })] : [])];
    const options = { each: undefined, parallel: 1, finalVerify: 'true', review: true };
    const run = await campaign(belay, names, steps, options);
    await run.asks('plan');
    await run.session.approve({ message: 'Keep the headers' });
    await hasLanded(run, 1);
    await run.session.approve();
    await run.asks('review');
    commitFiles(run.repo, { other: '' });
    await run.session.sync();
    await eventually(() => git(run.repo, 'ls-tree', `belay/${run.id}`, 'other'));
    const isSame = await parked(run, 'review');
    return async () => {
      await isSame();
      await run.session.approve();
      await expectEachLandedOnce(run, names);
    };
  },

  async 'a campaign that was stopped, continued and stopped again'(belay) {
    const names = ['a.txt', 'b.txt', 'c.txt'];
    const run = await campaign(belay, names, (unit) => [convert(unit)], { canary: 1 });
    for (const goOn of [() => {}, () => run.session.send('Go on')]) {
      await goOn();
      await run.asks('review');
      await run.session.stop();
    }
    return async () => {
      await run.session.send('Go on');
      await run.asks('review');
      await run.session.approve();
      await expectEachLandedOnce(run, names);
    };
  },

  async 'a campaign that was terminated'(belay) {
    const held = gate();
    const names = ['a.txt', 'b.txt', 'c.txt'];
    const steps = (unit) => [
      convert(unit),
      ...(unit === 'b.txt' ? [fault.hang(say('Converted.'), held.opened)] : []),
    ];
    const run = await campaign(belay, names, steps, { parallel: 1 });
    await hasLanded(run, 1);
    await eventually(() =>
      run.requests({ all: true }).some((one) => unitOf(one) === 'b.txt' && one.turns === 1),
    );
    await belay.temporal('workflow', 'terminate', '-w', run.id);
    return async () => {
      await run.reaches('stopped');
      held.open();
      await run.session.send('Go on');
      await expectEachLandedOnce(run, names);
    };
  },
};

export const SCENES = { ...SESSION_SCENES, ...CAMPAIGN_SCENES };

/** Plays the first half of each scene, and returns the second halves by name. */
export async function beginScenes(belay, scenes = SCENES) {
  const finishers = {};
  for (const [name, begin] of Object.entries(scenes)) {
    finishers[name] = await begin(belay).catch((cause) => {
      throw new Error(`The scene "${name}" could not be set: ${cause.message}`, { cause });
    });
  }
  return finishers;
}
