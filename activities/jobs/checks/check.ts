import { join } from 'node:path';
import type { CheckOutcome } from '../../../workflows/protocol/activities.ts';
import { durationMs } from '../../../workflows/protocol/options.ts';
import { clipMiddle } from '../../../workflows/protocol/text.ts';
import type { CommandResult } from '../../runner/jobs.ts';
import type { Work } from '../../session/work.ts';
import { fingerprint, storeResult } from '../../store/transcript/results.ts';
import { describeRefusals, howItEnded, runCommand, succeeded, type Command } from '../command.ts';
import { policyOf } from '../policy.ts';

const PREVIEW_CHARACTERS = 2000;
const RERUNS_WHEN_LOST = 5;
/** What a shell exits with when it cannot find or execute a program. */
const CANNOT_START = [126, 127];

interface Check extends Pick<Command, 'anyHost' | 'credentials'> {
  check: 'setup' | 'verify';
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

/** Runs one of the user's own commands, or an install. It never asks. */
export async function runCheck(work: Work, given: Check): Promise<CheckOutcome> {
  const { workspace, settings } = work.spec;
  const {
    check,
    command,
    name = check,
    folder = workspace.repo.subfolder,
    grants,
    baseline,
    anyHost,
    credentials,
  } = given;
  const key = `${work.key}-${name}`;
  work.log.add({ type: 'check-started', call: key, check, command }, `${name}-started`);
  const policy = await policyOf(work, 'auto', grants);
  const job = {
    command,
    title: `${check}: ${command}`,
    cwd: join(workspace.root, folder),
    timeoutMs: durationMs(settings.verifyTimeout),
    anyHost,
    credentials,
    repeatable: check === 'setup',
  };
  let result = await runCommand(work, policy, { ...job, key });
  // Unlike the model's commands, these are meant to be run many times.
  for (let rerun = 1; result.status === 'lost' && rerun <= RERUNS_WHEN_LOST; rerun++) {
    work.log.note(`The ${check} command was lost with the process that ran it, and is run again.`, 'warning');
    result = await runCommand(work, policy, { ...job, key: `${key}-${rerun}` });
  }
  await given.onReached?.(result.reachedHosts ?? []);
  const passed = succeeded(result);
  const text = [result.output.trimEnd(), ...describeRefusals(result).map((text) => `[${text}]`)].join('\n');
  const preview = clipMiddle(text, PREVIEW_CHARACTERS, () => '…');
  work.log.add(
    { type: 'check-ended', call: key, check, command, passed, text: preview, baseline },
    `${name}-ended`,
  );

  if (passed) return { kind: 'passed' };
  if (result.status === 'stopped' && work.signal.aborted) return { kind: 'halted' };
  return {
    kind: 'failed',
    how: howItEnded(result),
    couldNotStart: couldNotStart(result),
    stored: (await storeResult(work, { text })).stored,
    preview,
    fingerprint: fingerprint(text),
  };
}

function couldNotStart(result: CommandResult): boolean {
  if (result.status !== 'exited') return result.status === 'not-started';
  // Bash exits with 2 for a line that it cannot parse, and package managers with 1 for a script that is not there.
  const nothingToRun =
    /^(bash: .*(syntax error|unexpected EOF)|npm (error|ERR!) (Missing script|enoent.*package\.json))/m;
  return CANNOT_START.includes(result.code) || nothingToRun.test(result.output.slice(0, PREVIEW_CHARACTERS));
}
