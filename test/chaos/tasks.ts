// What the sessions do. Every step adds a line to a file, so a step that is done twice, or not at all, shows.
import { setTimeout as sleep } from 'node:timers/promises';
import { call, fault, reply, say } from '../../src/testing/index.ts';

export const CONFIG = { permissions: { ask: ['bash(printf *)'] } };
export const FIRST_LINE = 'TOP';
export const SCRIPTED_LINE = 'scripted';

/** No other command sleeps for just this long, so a strike can be aimed at it. */
export const VERIFY = 'sleep 0.2001';

const CHECKS = ['--setup', 'sleep 0.2', '--verify', VERIFY];
/** It changes only the two units that verify wants changed together. */
const SCRIPT = `case {unit} in *-[xy]) echo ${SCRIPTED_LINE} >> {unit}; sleep 0.2 ;; esac`;
const KINDS = ['approval', 'campaign', 'delegate', 'message', 'checks'];
const UNITS = 3;

/**
 * A task is a command line and its journals: files, each named after the agent that fills it. Every second task
 * is sandboxed.
 */
export function planTask(number, random, length) {
  const [id, kind] = [`chaos-${number}`, KINDS[number % KINDS.length]];
  const flags = ['--id', id, '--sandbox', number % 2 ? 'off' : 'on'];
  const journal = (file, count) => ({ file, steps: planSteps(file, file, random, count) });
  if (kind === 'campaign') {
    const journals = Array.from({ length: UNITS }, (_, unit) =>
      journal(`${id}-${unit}`, Math.ceil(length / UNITS)),
    );
    const pair = ['x', 'y'].map((letter) => ({ file: `${id}-${letter}`, steps: [], isScripted: true }));
    const verify = `${VERIFY}; cmp ${pair.map(({ file }) => file).join(' ')}`;
    random.pick(journals.flatMap(({ steps }) => steps)).settings = {
      verify: `${verify} && true`,
      parallel: 3,
    };
    const options = ['--each', '*', '--parallel', '2', '--script', SCRIPT, ...CHECKS, '--verify', verify];
    return { id, journals: [...journals, ...pair], args: ['campaign', 'Do {unit}', ...options, ...flags] };
  }

  const only = journal(id, length);
  const special = random.pick(only.steps);
  if (kind === 'checks') flags.push(...CHECKS);
  else special.kind = kind;
  if (kind === 'delegate') special.steps = planSteps(special.name, id, random, 2);
  return { id, journals: [only], args: ['run', `Do ${id}`, ...flags] };
}

function planSteps(prefix, file, random, length) {
  return Array.from({ length }, (_, index) => ({
    name: `${prefix}/${index}`,
    file,
    kind: random.pick(['command', 'command', 'edit']),
    streamMs: random.between(0, 100),
    commandMs: random.between(0, 400),
  }));
}

/** The reply that reads the file and carries a step out. It pauses half-way, so that kills also land inside streams. */
export function replyFor(step) {
  if (!step) return say('Done.');
  return fault.hang(reply(call('read', { path: step.file }), callFor(step)), sleep(step.streamMs));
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
    return call('edit', {
      path: step.file,
      old_string: `${FIRST_LINE}\n`,
      new_string: `${FIRST_LINE}\n${first}\n`,
    });
  }
  const command = [
    `echo ${first} >> ${step.file}`,
    `sleep ${step.commandMs / 1000}`,
    `echo ${last} >> ${step.file}`,
    `${step.kind === 'approval' ? 'printf' : 'echo'} '${outputOf(step)}'`,
  ];
  return call('bash', { command: command.join('; ') });
}
