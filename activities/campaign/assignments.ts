import type { Assignment } from '../../workflows/protocol/campaign.ts';
import { PLANNER, type Role } from '../session/roles.ts';
import type { Settings } from '../session/settings/index.ts';
import { campaignOf, type CampaignSpec } from '../session/spec.ts';
import type { Work } from '../session/work.ts';
import { listedUnit } from '../store/units.ts';
import { UNIT_VARIABLE, commandFor, taskFor } from './placeholder.ts';

// What each kind of unit is told to do.

export interface Described {
  task: string;
  /** What the agent is told of the campaign around it. */
  context?: string;
  settings: Partial<Settings>;
  role?: Role;
  variables?: Record<string, string>;
}

export async function describeAssignment(
  { spec, store }: Work,
  { assignment, list }: { assignment: Assignment; list?: string },
  advice: string[],
): Promise<Described> {
  const campaign = campaignOf(spec);
  const { verify } = spec.settings;
  const landing = verify
    ? ` Belay runs \`${verify}\` on your work before it lands, and sends it back if that fails.`
    : '';
  const alone = (task: string, settings: Partial<Settings> = {}): Described => ({
    task,
    context: `You work alone, as part of a campaign whose task for each unit is: ${spec.task}${landing && `\n${landing.trim()}`}`,
    settings: { verify: undefined, judge: undefined, ...settings },
  });

  switch (assignment.kind) {
    case 'listed': {
      const { name = '', detail } = (await listedUnit(store, list, assignment)) ?? {};
      return {
        task: [taskFor(spec.task, name), detail].filter(Boolean).join('\n\n'),
        context: `This is one unit of a campaign. Other agents are doing the others at the same time, so change only what yours needs.${landing}${landing && ' Do not run that with bash: check only your own part, or use the check tool if you have it.'}`,
        settings: { verify: campaign.verifyUnit && commandFor(campaign.verifyUnit) },
        // A file whose name starts with a dash must not be taken for an option.
        variables: { [UNIT_VARIABLE]: campaign.each && name.startsWith('-') ? `./${name}` : name },
      };
    }
    case 'plan':
      return {
        task: spec.task,
        context: describeChecks(verify, campaign),
        role: PLANNER,
        settings: { mode: 'plan', verify: undefined, judge: undefined },
      };
    case 'before':
    case 'after':
      return alone(campaign[assignment.kind] ?? '');
    case 'follow-up':
      return alone(advice.at(-1) ?? '');
    case 'final-fix':
      return alone(`Make \`${campaign.finalVerify}\` pass, now that the units have landed`, {
        verify: campaign.finalVerify,
      });
    case 'judge-fix':
      return alone('Make the work of the units consistent, as the reviewer of the whole branch asks');
    case 'sync':
      // What the base branch has done to protected paths has to stay.
      return alone(
        `Finish merging ${assignment.takenIn ? 'the commits of others' : 'the base branch'} into the campaign's branch`,
        { protect: [] },
      );
  }
}

/** The checks decide where a task can be split, so the planner has to know them. */
function describeChecks(
  verify: string | undefined,
  { verifyUnit, finalVerify }: CampaignSpec,
): string | undefined {
  const checks = [
    verify && `A unit lands only if \`${verify}\` passes on the campaign's branch with its change.`,
    verifyUnit && `Each unit must pass \`${verifyUnit}\`, where {unit} stands for its name.`,
    finalVerify && `Once all have landed, \`${finalVerify}\` must pass.`,
  ];
  return checks.filter(Boolean).join('\n') || undefined;
}
