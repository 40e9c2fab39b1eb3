// One user, who runs a task from the command line, runs it again whenever that is killed, and answers its requests.
import { setTimeout as sleep } from 'node:timers/promises';
import { makeRepo } from '../support/repo.ts';
import { FIRST_LINE, messageOf } from './tasks.ts';

const INBOX_POLL_MS = 100;

/** Returns once the task has ended, with what went wrong on the way. `task.movedAt` says when it last got on. */
export async function runTask(task, belay, witness) {
  const { id, journals, args } = task;
  const problems = [];
  const complain = (error) => problems.push(`${id}: ${error.message}`);
  const moved = () => (task.movedAt = performance.now());
  const session = () => belay.client.session(id, { fromStore: true });
  task.repo = makeRepo(Object.fromEntries(journals.map(({ file }) => [file, `${FIRST_LINE}\n`])));

  const sending = [];
  const onStep = async (step, isRepeat) => {
    moved();
    if (step?.kind === 'message' && !isRepeat) {
      sending.push(
        session()
          .then((found) => found.send(messageOf(step)))
          .catch(complain),
      );
    }
    if (step?.settings && !isRepeat) {
      sending.push(
        session()
          .then((found) => found.configure(step.settings))
          .catch(complain),
      );
    }
    // The last reply waits, or a late message would begin a second task.
    if (!step) await Promise.all(sending);
  };
  for (const { file, steps } of journals) witness.expect(file, steps, onStep);

  let ended;
  const running = (async () => {
    do ended = await belay.cli([...args, '--repo', task.repo, '--json']);
    while (ended.status === null && !task.abandoned);
  })();

  const answered = new Set();
  for (
    let isOver = false;
    !isOver;
    isOver = await Promise.race([running.then(() => true), sleep(INBOX_POLL_MS)])
  ) {
    for (const request of await belay.client.inbox()) {
      if (request.session.split('.')[0] !== id || answered.has(request.id)) continue;
      answered.add(request.id);
      moved();
      if (request.kind !== 'tool') problems.push(`${id}: it needed a person: ${request.detail}`);
      await (await session()).approve({ request: request.id }).catch(complain);
    }
  }
  moved();
  if (task.abandoned) return { problems, isDone: false };

  const approvals = journals.flatMap(({ steps }) => steps).filter(({ kind }) => kind === 'approval').length;
  if (ended.status !== 0)
    problems.push(`${id}: the command ended with ${ended.status}: ${ended.stderr.slice(-800)}`);
  else if (answered.size !== approvals)
    problems.push(`${id}: ${answered.size} requests, and not ${approvals}.`);
  return { problems, isDone: ended.status === 0 };
}
