// What `belay set` can change once work has begun. The permission rules, the sandbox and the guard are not among it.

import * as z from 'zod';
import { campaignOptions } from './campaign.ts';
import { effort, mode } from './options.ts';
import type { Profile } from './session.ts';
import { flagOf } from './setting-changes.ts';
import { TEXT_LIMITS } from './status.ts';

/** An empty one removes the command. */
const command = z.string().max(TEXT_LIMITS.answer);

export const configuration = z
  .strictObject({
    verify: command,
    verifyUnit: command,
    finalVerify: command,
    setup: command,
    model: z.string().min(1).max(1000),
    effort,
    mode,
    parallel: campaignOptions.shape.parallel.unwrap(),
  })
  .partial();
export type Configuration = z.infer<typeof configuration>;

export type SettingName = keyof Configuration;
export const SETTING_NAMES = configuration.keyof().options;
export const COMMAND_SETTINGS = ['verify', 'verifyUnit', 'finalVerify', 'setup'] as const;
const CAMPAIGN_SETTINGS: SettingName[] = ['verifyUnit', 'finalVerify', 'parallel'];

/** The values are clipped. One is absent where the setting had, or has, none. */
export interface SettingChange {
  name: SettingName;
  from?: string;
  to?: string;
}

/** Why a session with this profile cannot take `wanted`, if it cannot. */
export function configurationProblem({ kind, campaign }: Profile, wanted: Configuration): string | undefined {
  if (kind === 'unit') return "a unit has its campaign's settings, so set those of the campaign";
  if (kind === 'subagent') return "a subagent has its parent's settings, so set those of the parent";
  const named = SETTING_NAMES.filter((name) => wanted[name] !== undefined);
  if (named.length === 0) return `it names none of ${SETTING_NAMES.join(', ')}`;
  if (campaign && wanted.mode) return 'a campaign keeps the mode that it began in';
  const misplaced = campaign ? [] : named.filter((name) => CAMPAIGN_SETTINGS.includes(name));
  return misplaced.length > 0 ? `only a campaign has ${misplaced.map(flagOf).join(' and ')}` : undefined;
}
