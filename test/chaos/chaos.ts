// A chaos run: sessions work side by side on a real engine while its processes are killed, and are then checked.
import { setTimeout as sleep } from 'node:timers/promises';
import { startBelay } from '../support/start.ts';
import { makeSights } from './aim.ts';
import { checkTask } from './check.ts';
import { runTask } from './lane.ts';
import { seeded } from './random.ts';
import { planRound, strike } from './strikes.ts';
import { CONFIG, planTask } from './tasks.ts';
import { Witness } from './witness.ts';

/** Low enough that a session continues as new every step or two. */
const HISTORY_LIMIT = 40;
/** A session that has not moved for this long is hung. */
const PATIENCE_MS = 120_000;

/** The seed fixes the tasks and the strikes. Where exactly a strike lands is up to the machine. */
export async function runChaos({ kills, seed, lanes = 3, length = 12, log = () => {}, signal = undefined }) {
  const witness = new Witness();
  const sights = makeSights();
  const belay = await startBelay({
    engine: true,
    config: { ...CONFIG, memory: true },
    env: { BELAY_HISTORY_LIMIT: String(HISTORY_LIMIT), PATH: sights.PATH },
    keepBodies: false,
  });
  belay.script('*', (request) => witness.answer(request, belay));
  const report = {
    home: belay.home,
    problems: witness.problems,
    kills: {},
    places: {},
    freezes: 0,
    recoveries: {},
    sessions: 0,
    steps: 0,
    lost: 0,
  };
  const run = { belay, sights, witness, report, log, signal, tasks: new Set(), isOver: false };

  try {
    await belay.cli(['up']);
    const nextTask = () => planTask(report.sessions, seeded(`${seed} task ${report.sessions++}`), length);
    const working = Promise.all(Array.from({ length: lanes }, () => work(run, nextTask)));
    await doHarm(run, kills, seeded(`${seed} strikes`));
    run.isOver = true;
    while (run.tasks.size > 0) await recovery(run, [...run.tasks]);
    await working;
    await checkEnd(run);
  } catch (error) {
    report.problems.push(error.message);
  } finally {
    run.isOver = true;
    for (const task of run.tasks) task.abandoned = true;
    await belay.close();
  }
  return { ...report, requests: belay.model.requests.length, repeats: witness.repeats };
}

async function work(run, nextTask) {
  const { belay, witness, report, tasks } = run;
  while (!run.isOver) {
    const task = nextTask();
    tasks.add(task);
    const { problems, isDone } = await runTask(task, belay, witness);
    if (isDone) {
      const checked = checkTask(task, witness.conversations);
      problems.push(...checked.problems);
      report.steps += checked.steps;
      report.lost += checked.lost;
    }
    for (const problem of problems) run.log(problem);
    report.problems.push(...problems);
    tasks.delete(task);
  }
}

async function doHarm(run, kills, random) {
  const { belay, report, tasks, log } = run;
  // A campaign can land units for long without a model call, so only sessions set the pace.
  const sessions = () => [...tasks].filter(({ args }) => args[0] === 'run');
  await recovery(run, sessions());
  for (let number = 0, done = 0; done < kills; number++) {
    const { name, strikes } = planRound(number, random);
    const waking = [];
    for (const planned of strikes) {
      if (done >= kills) break;
      await sleep(planned.afterMs);
      const { struck, place, woken } = await strike(run, planned);
      waking.push(woken);
      log(
        `${planned.frozenMs ? 'froze' : 'killed'} ${struck.join(', ') || 'nothing'}${place ? ` in a ${place}` : ''}`,
      );
      // One that stays frozen for long is killed by Belay.
      if (struck.includes('runner')) for (const task of tasks) task.runnerWasKilled = true;
      if (planned.frozenMs) {
        report.freezes += struck.length;
        continue;
      }
      done += struck.length;
      for (const part of struck) report.kills[part] = (report.kills[part] ?? 0) + 1;
      if (place && struck.length > 0) report.places[place] = (report.places[place] ?? 0) + 1;
    }
    await Promise.all(waking);
    // Without its supervisor, the engine is promised to come back with the next command.
    const reviving = (await belay.find('supervisor')).length === 0 && belay.cli(['ls']);
    const times = await recovery(run, sessions());
    await reviving;
    (report.recoveries[name] ??= []).push(...times);
    log(
      `${done} of ${kills} kills; after ${name}, sessions went on in ${times.map(Math.round).join(', ')} ms`,
    );
  }
}

/** Waits until each task has called the model, asked a person or ended. Returns how long each took. */
function recovery({ tasks, signal }, watched) {
  const since = performance.now();
  return Promise.all(
    watched.map(async (task) => {
      while (!(task.movedAt > since) && tasks.has(task)) {
        signal?.throwIfAborted();
        if (performance.now() - since > PATIENCE_MS) throw new Error(`${task.id} hangs.`);
        await sleep(20);
      }
      return performance.now() - since;
    }),
  );
}

async function checkEnd({ belay, report }) {
  for (const { session, refusal } of belay.model.requests) {
    if (refusal) report.problems.push(`${session}: the model refused a request: ${refusal}`);
  }
  await belay.cli(['down']);
  for (const { command } of belay.survivors()) report.problems.push(`A process is left over: ${command}`);
}
