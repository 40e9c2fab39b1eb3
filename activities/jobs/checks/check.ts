import { join } from 'node:path';
import type { CheckOutcome } from '../../../workflows/protocol/activities.ts';
import type { CheckName } from '../../../workflows/protocol/events.ts';
import { durationMs } from '../../../workflows/protocol/options.ts';
import { clipMiddle, oneLine } from '../../../workflows/protocol/text.ts';
import type { CommandResult } from '../../runner/jobs.ts';
import type { Work } from '../../session/work.ts';
import { findFailureLines } from '../../store/transcript/failure-lines.ts';
import { withoutOutputIds } from '../../store/transcript/outputs.ts';
import { fingerprint, storeResult } from '../../store/transcript/results.ts';
import { describeRefusals, howItEnded, runCommand, type Command } from '../command.ts';
import { policyOf } from '../policy.ts';

const PREVIEW_CHARACTERS = 2000;
const GIST_CHARACTERS = 160;
export const RERUNS_WHEN_LOST = 5;
/** What a shell exits with when it cannot find or execute a program. */
const CANNOT_START = [126, 127];

export interface Check extends Pick<Command, 'anyHost' | 'credentials' | 'extend'> {
  check: CheckName;
  command: string;
  /** Tells apart several checks of one piece of work. */
  name?: string;
  /** Relative to the top. By default, the folder that the user started in. */
  folder?: string;
  grants?: string[];
  baseline?: boolean;
  /** Gets the hosts that a command which may reach any has reached. */
  onReached?(hosts: string[]): Promise<void>;
}

export interface Ending {
  /** Absent if it did not exit. */
  code?: number;
  /** Completes "The command …". */
  how: string;
  couldNotStart: boolean;
  output: string;
}

/** Runs a setup or an install, which passes if it exits with 0. */
export async function runCheck(work: Work, check: Check): Promise<CheckOutcome> {
  const ending = await runToEnd(work, check);
  logVerdict(work, check, ending?.code === 0, ending?.output ?? '');
  if (!ending) return { kind: 'halted' };
  return ending.code === 0 ? { kind: 'passed' } : failure(work, ending);
}

/** Runs one of the user's own commands, or an install. It never asks. Undefined if a person has interrupted it. */
export async function runToEnd(work: Work, given: Check): Promise<Ending | undefined> {
  const { workspace, settings } = work.spec;
  const { check, command, folder = workspace.repo.subfolder, grants, anyHost, credentials, extend } = given;
  const key = callOf(work, given);
  logStart(work, given);
  const policy = await policyOf(work, 'auto', grants);
  const job = {
    ...{ command, anyHost, credentials, extend },
    title: `${check}: ${command}`,
    cwd: join(workspace.root, folder),
    timeoutMs: durationMs(settings.verifyTimeout),
    repeatable: check === 'setup',
    lasting: check === 'setup',
  };
  let result = await runCommand(work, policy, { ...job, key });
  // Unlike the model's commands, these are meant to be run many times.
  for (let rerun = 1; result.status === 'lost' && rerun <= RERUNS_WHEN_LOST; rerun++) {
    work.log.note(`The ${check} command was lost with the process that ran it, and is run again.`, 'warning');
    result = await runCommand(work, policy, { ...job, key: `${key}-${rerun}` });
  }
  await given.onReached?.(result.reachedHosts ?? []);
  if (result.status === 'stopped' && work.signal.aborted) return undefined;
  return {
    code: result.status === 'exited' ? result.code : undefined,
    how: howItEnded(result),
    couldNotStart: couldNotStart(result),
    output: [result.output.trimEnd(), ...describeRefusals(result).map((text) => `[${text}]`)].join('\n'),
  };
}

export function logStart(work: Work, given: Check): void {
  const call = callOf(work, given);
  work.log.add(
    { type: 'check-started', call, check: given.check, command: given.command, ...unitsOf(work, given) },
    `${call}-started`,
  );
}

export function logVerdict(work: Work, given: Check, passed: boolean, output: string): void {
  const { check, command, baseline } = given;
  const call = callOf(work, given);
  work.log.add(
    {
      type: 'check-ended',
      call,
      check,
      command,
      passed,
      text: previewOf(output),
      baseline,
      midway: baseline && work.midway,
      ...unitsOf(work, given),
    },
    `${call}-ended`,
  );
}

export async function failure(
  work: Work,
  { how, couldNotStart, output }: Ending,
): Promise<CheckOutcome & { kind: 'failed' }> {
  const { stored, text } = await storeResult(work, { text: output });
  return {
    kind: 'failed',
    how,
    couldNotStart,
    stored,
    preview: previewOf(text),
    gist: gistOf(text),
    fingerprint: fingerprint(withoutOutputIds(output)),
  };
}

function unitsOf({ units, moreUnits }: Work, { baseline, check }: Check): Pick<Work, 'units' | 'moreUnits'> {
  return baseline || check === 'setup' ? {} : { units, moreUnits };
}

/** The first line that looks like a failure, or else the last. */
function gistOf(output: string): string | undefined {
  const [span] = findFailureLines(output, { start: 0, end: output.length });
  const line = span ? output.slice(span.start, span.end) : output.trimEnd().split('\n').at(-1);
  return oneLine(line ?? '', GIST_CHARACTERS) || undefined;
}

function callOf({ key }: Work, { check, name = check }: Check): string {
  return `${key}-${name}`;
}

function previewOf(text: string): string {
  return clipMiddle(text, PREVIEW_CHARACTERS, () => '…');
}

function couldNotStart(result: CommandResult): boolean {
  if (result.status !== 'exited') return result.status === 'not-started';
  // Bash exits with 2 for a line that it cannot parse, and package managers with 1 for a script that is not there.
  const nothingToRun =
    /^(bash: .*(syntax error|unexpected EOF)|npm (error|ERR!) (Missing script|enoent.*package\.json))/m;
  return CANNOT_START.includes(result.code) || nothingToRun.test(result.output.slice(0, PREVIEW_CHARACTERS));
}
