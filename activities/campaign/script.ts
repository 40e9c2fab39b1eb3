import { join } from 'node:path';
import type { Files } from '../../workflows/protocol/activities.ts';
import type { Scripted } from '../../workflows/protocol/campaign.ts';
import { durationMs } from '../../workflows/protocol/options.ts';
import { clearGranted, uncleared, type Finding } from '../../workflows/protocol/proof.ts';
import { endCommands } from '../jobs/background.ts';
import { failure, RERUNS_WHEN_LOST } from '../jobs/checks/check.ts';
import { setUpIfStale } from '../jobs/checks/setup.ts';
import { howItEnded, runCommand, succeeded } from '../jobs/command.ts';
import { policyOf } from '../jobs/policy.ts';
import { rebuildIfMissing } from '../jobs/rebuild.ts';
import { operations } from '../jobs/runner.ts';
import { prepare } from '../jobs/workspace.ts';
import { guard } from '../proof/guard.ts';
import { partOf } from '../proof/runs.ts';
import { verify } from '../proof/verify.ts';
import type { CommandResult } from '../runner/jobs.ts';
import { recorded } from '../session/once.ts';
import { campaignOf } from '../session/spec.ts';
import type { InputOf, OutcomeOf, Work } from '../session/work.ts';
import { putJson } from '../store/store.ts';
import { listedUnit } from '../store/units.ts';
import { BelayError } from '../system/errors.ts';
import { describeAssignment } from './assignments.ts';
import { commandFor } from './placeholder.ts';
import { inSlot } from './slots.ts';

/** After this long the units that are done go on to land, and the rest wait for the next run. */
const TURN_MS = 15_000;

type Order = InputOf<'scriptUnits'>;
type Failed = { how: string; gist?: string; stored: string };

export async function scriptUnits(campaign: Work, order: Order): OutcomeOf<'scriptUnits'> {
  const { list, indexes, slot, tip } = order;
  const inWorkspace = {
    ...(await onThisHost(campaign)),
    spec: inSlot(campaign, { ...campaign.spec, kind: 'unit', campaign: undefined, notes: [] }, slot),
  };
  // To prepare again, after a crash, would end the script that still runs and wipe its edits.
  const prepared = await recorded(
    inWorkspace,
    `${inWorkspace.key}-prepare`,
    () => prepare(inWorkspace, { ...order, from: { base: tip, checkpoint: tip } }),
    ({ kind }) => kind === 'ready',
  );
  if (prepared.kind === 'declined') throw new BelayError(prepared.reason);
  await rebuildIfMissing(inWorkspace, { checkpoint: tip });
  // If this fails, so will the script or the check, and the agent is then told.
  await setUpIfStale(inWorkspace, { checkpoint: tip });

  const deadline = performance.now() + TURN_MS;
  const scripted: Scripted[] = [];
  for (const index of indexes) {
    const work = await forUnit(campaign, partOf(inWorkspace, String(index)), list, index);
    const outcome = await recorded(
      work,
      work.key,
      () => scriptUnit(work, campaign, order, index),
      (one) => one !== undefined,
    );
    if (outcome) scripted.push(outcome);
    if (!outcome || performance.now() > deadline) break;
  }
  return { scripted };
}

/** A host that is lost takes the script's results with it, so the next one starts over under keys of its own. */
async function onThisHost(work: Work): Promise<Work> {
  for (let stay = 1; ; stay++) {
    const part = partOf(work, `stay-${stay}`);
    if (!work.claim || (await work.claim(part.key))) return part;
  }
}

/** The work as the unit's own session would do it, so that the same checks apply. */
async function forUnit(campaign: Work, work: Work, list: string, index: number): Promise<Work> {
  const assignment = { kind: 'listed', index } as const;
  const { settings, variables } = await describeAssignment(campaign, { assignment, list }, []);
  const { spec } = work;
  const landing = {
    verify: spec.settings.verify,
    finalVerify: campaignOf(campaign.spec).finalVerify,
    isQuick: false,
  };
  const unit = (await listedUnit(work.store, list, assignment))?.name ?? '';
  return {
    ...work,
    units: [unit],
    spec: {
      ...spec,
      unit,
      landing,
      variables: { ...spec.variables, ...variables },
      settings: { ...spec.settings, ...settings },
    },
  };
}

/** Undefined if a person has interrupted it. */
async function scriptUnit(
  work: Work,
  campaign: Work,
  { tip, grants, indexes }: Order,
  index: number,
): Promise<Scripted | undefined> {
  const { workspace, settings } = work.spec;
  const script = campaignOf(campaign.spec).script ?? '';
  const result = await runScript(work, script, { tip, grants, isClean: index === indexes[0] });
  await endCommands(work);
  if (work.signal.aborted) return undefined;
  const operate = operations(work);
  if (settings.protect.length > 0) await operate('restoreProtected', workspace, tip, settings.protect);
  const { checkpoint } = await operate('takeCheckpoint', workspace, tip, 'The script');
  const files = checkpoint === tip ? undefined : { base: tip, checkpoint };
  const handOver = (note: string, text: string, stored?: string): Scripted => {
    const feedback = {
      text: `Belay has run the script \`${script}\` on your unit${files ? ', and your files hold what it did' : ''}. ${text}`,
      stored,
    };
    return { kind: 'needs-agent', index, files, note, feedback };
  };
  const explain = (what: string, { how, gist, stored }: Failed): Scripted =>
    handOver(`${what} ${how}${gist ? `: ${gist}` : ''}`, `Go on from there: ${what} ${how}.`, stored);

  if (!succeeded(result))
    return explain(
      'the script',
      await failure(work, { how: howItEnded(result), output: result.output, couldNotStart: false }),
    );
  if (!files) return handOver('the script changed nothing', 'It changed nothing.');
  const input = { session: work.session, key: work.key, ...files, grants };
  const checked = settings.verify ? await verify(work, { ...input, baseline: false }) : undefined;
  if (checked) await endCommands(work);
  if (checked?.kind === 'failed') return explain("the unit's check", checked);
  const findings = await findingsOf(work, input);
  if (!findings || checked?.kind === 'halted') return undefined;
  const open = settings.guard === 'ask' ? uncleared(findings) : [];
  if (open.length > 0)
    return handOver(
      `the script changed the checks (${open[0]?.kind})`,
      'It has changed tests or checks. See that this is right, and finish.',
    );
  return {
    kind: 'passed',
    index,
    files,
    findings: findings.length > 0 ? await putJson(work.store, findings) : undefined,
  };
}

/** A script need not be safe to run twice, so one that was lost with its runner starts again from the tip. */
async function runScript(
  work: Work,
  script: string,
  { tip, grants, isClean }: { tip: string; grants: string[]; isClean: boolean },
): Promise<CommandResult> {
  const { workspace, settings } = work.spec;
  const policy = await policyOf(work, 'auto', grants);
  for (let tries = 1; ; tries++) {
    if (tries > 1 || !isClean) await operations(work, `-${tries}`)('resetTree', workspace, tip);
    const result = await runCommand(work, policy, {
      key: `${work.key}-script-${tries}`,
      title: `script: ${script}`,
      command: commandFor(script),
      cwd: join(workspace.root, workspace.repo.subfolder),
      timeoutMs: durationMs(settings.verifyTimeout),
    });
    if (result.status !== 'lost' || tries > RERUNS_WHEN_LOST) return result;
  }
}

async function findingsOf(
  work: Work,
  input: Omit<InputOf<'guard'>, 'openItems'> & Files,
): Promise<Finding[] | undefined> {
  if (work.spec.settings.guard === 'off') return [];
  const outcome = await guard(work, { ...input, openItems: [] });
  if (outcome.kind === 'halted') return undefined;
  clearGranted(outcome.findings, input.grants);
  return outcome.findings;
}
