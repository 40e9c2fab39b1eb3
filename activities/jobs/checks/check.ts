import { join } from 'node:path';
import type { CheckOutcome } from '../../../workflows/protocol/activities.ts';
import { durationMs } from '../../../workflows/protocol/options.ts';
import { clipMiddle } from '../../../workflows/protocol/text.ts';
import type { CommandResult } from '../../runner/jobs.ts';
import type { Work } from '../../session/work.ts';
import { fingerprint, storeResult } from '../../store/transcript/results.ts';
import { howItEnded, runCommand, succeeded } from '../command.ts';
import { policyOf } from '../policy.ts';

const PREVIEW_CHARACTERS = 2000;
const RERUNS_WHEN_LOST = 5;
/** What a shell exits with when it cannot find or execute a program. */
const CANNOT_START = [126, 127];

interface Check {
  check: 'setup' | 'verify';
  command: string;
  grants?: string[];
  baseline?: boolean;
}

/** Runs one of the user's own commands, in the folder that they started in. It never asks. */
export async function runCheck(
  work: Work,
  { check, command, grants, baseline }: Check,
): Promise<CheckOutcome> {
  const { workspace, settings } = work.spec;
  const key = `${work.key}-${check}`;
  work.log.add({ type: 'check-started', call: key, check, command }, `${check}-started`);
  const policy = await policyOf(work, 'auto', grants);
  const job = {
    command,
    cwd: join(workspace.root, workspace.repo.subfolder),
    timeoutMs: durationMs(settings.verifyTimeout),
    anyHost: check === 'setup',
  };
  let result = await runCommand(work, policy, { ...job, key });
  // Unlike the model's commands, these are meant to be run many times.
  for (let rerun = 1; result.status === 'lost' && rerun <= RERUNS_WHEN_LOST; rerun++) {
    work.log.note(`The ${check} command was lost with the process that ran it, and is run again.`, 'warning');
    result = await runCommand(work, policy, { ...job, key: `${key}-${rerun}` });
  }
  const passed = succeeded(result);
  const text = [result.output.trimEnd(), ...refusals(result)].join('\n');
  const preview = clipMiddle(text, PREVIEW_CHARACTERS, () => '…');
  work.log.add(
    { type: 'check-ended', call: key, check, command, passed, text: preview, baseline },
    `${check}-ended`,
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

function refusals({ refusedHosts }: CommandResult): string[] {
  return refusedHosts.map((host) => {
    const setting = host.startsWith('localhost:') ? 'sandbox.allowPorts' : 'sandbox.allowHosts';
    return `[The sandbox refused a connection to ${host}. The user can open it with ${setting}.]`;
  });
}

function couldNotStart(result: CommandResult): boolean {
  if (result.status !== 'exited') return result.status === 'not-started';
  // Bash exits with 2 for a line that it cannot parse, and package managers with 1 for a script that is not there.
  const nothingToRun =
    /^(bash: .*(syntax error|unexpected EOF)|npm (error|ERR!) (Missing script|enoent.*package\.json))/m;
  return CANNOT_START.includes(result.code) || nothingToRun.test(result.output.slice(0, PREVIEW_CHARACTERS));
}
