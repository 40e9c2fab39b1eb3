// The model's side of a chaos run. It answers by the turn, so a repeated request gets the same reply, and it
// notes what the checks need.
import { openStore } from '../../activities/store/open.ts';
import { getRecord } from '../../activities/store/sessions.ts';
import { replyFor } from './tasks.ts';

export class Witness {
  /** By the name in the task: its steps, its last conversation, and who last asked for each turn. */
  conversations = new Map();
  problems = [];
  repeats = 0;

  /** `onStep` hears of each request, and the reply waits for it. */
  expect(name, steps, onStep) {
    this.conversations.set(name, { steps, onStep, askers: [], messages: [] });
    for (const step of steps) if (step.steps) this.expect(step.name, step.steps, onStep);
  }

  async answer(request, belay) {
    const { session, turns, messages, text } = request;
    const conversation = this.conversations.get(/Do (chaos-[\w/-]+)/.exec(text)[1]);
    const step = conversation.steps[turns];
    const [worker] = await belay.find('worker');
    const isRepeat = turns in conversation.askers;
    const earlier = conversation.askers[turns];
    conversation.askers[turns] = worker?.pid;
    // A request can arrive after the worker that sent it has died, and even after its successor's.
    if (turns === conversation.askers.length - 1) conversation.messages = messages;
    if (isRepeat) {
      this.repeats++;
      if (worker && worker.pid === earlier)
        this.problems.push(`${session}: one worker asked twice for turn ${turns}.`);
      if ((await recordedReplies(belay, session)) > turns)
        this.problems.push(`${session}: the reply to turn ${turns} was recorded, and asked for again.`);
    }
    await conversation.onStep(step, isRepeat);
    return replyFor(step);
  }
}

async function recordedReplies({ paths }, session) {
  const store = await openStore(paths);
  const { ref } = await getRecord(store, session);
  const outcomes = await store.list(`outcomes/${ref.uuid}`);
  await store.close();
  return outcomes.filter(({ kind }) => kind === 'calls' || kind === 'answer').length;
}
