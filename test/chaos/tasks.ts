// What the sessions do. Every step adds a line to one file, so a step that is done twice, or not at all, shows.
import { call, fault, say } from '../../src/testing/index.ts';
import { setTimeout as sleep } from 'node:timers/promises';

export const JOURNAL = 'journal.txt';
export const FILES = { [JOURNAL]: 'TOP\n' };
export const CONFIG = { permissions: { ask: ['bash(printf *)'] } };

const PLAIN_STEPS = ['command', 'command', 'edit'];

/** Every second session is sandboxed, and each three in a row have an approval, a message and a subagent. */
export function planTask(number, random, length) {
  const id = `chaos-${number}`;
  const steps = planSteps(id, random, length, PLAIN_STEPS);
  const special = [{ kind: 'approval' }, { kind: 'message' }, { kind: 'delegate' }][number % 3];
  const at = random.between(0, length - 1);
  Object.assign(steps[at], special);
  if (special.kind === 'delegate') steps[at].steps = planSteps(steps[at].name, random, 2, PLAIN_STEPS);
  const checks =
    number % 4 === 3 ? ['--setup', 'sleep 0.2', '--verify', `sleep 0.2; test -s ${JOURNAL}`] : [];
  return { id, steps, flags: ['--sandbox', number % 2 ? 'off' : 'on', ...checks] };
}

function planSteps(prefix, random, length, kinds) {
  return Array.from({ length }, (_, index) => ({
    name: `${prefix}/${index}`,
    kind: random.pick(kinds),
    streamMs: random.between(0, 100),
    commandMs: random.between(0, 300),
  }));
}

/** The reply that carries a step out. It pauses half-way, so that kills also land inside streams. */
export function replyFor(step) {
  return step ? fault.hang(callFor(step), sleep(step.streamMs)) : say('Done.');
}

export function messageOf({ name }) {
  return `A word from a person, during ${name}.`;
}

export function outputOf({ name }) {
  return `output of ${name}`;
}

/** The lines that a command appends, or that an edit puts under the first. */
export function linesOf({ kind, name }) {
  return kind === 'edit' ? [`edit ${name}`] : [`begin ${name}`, `end ${name}`];
}

function callFor(step) {
  if (step.kind === 'delegate') return call('delegate', { agent: 'coder', task: `Do ${step.name}` });
  const [first, last] = linesOf(step);
  if (step.kind === 'edit') {
    return call('edit', { path: JOURNAL, old_string: 'TOP\n', new_string: `TOP\n${first}\n` });
  }
  const command = [
    `echo ${first} >> ${JOURNAL}`,
    `sleep ${step.commandMs / 1000}`,
    `echo ${last} >> ${JOURNAL}`,
    `${step.kind === 'approval' ? 'printf' : 'echo'} '${outputOf(step)}'`,
  ];
  return call('bash', { command: command.join('; ') });
}
