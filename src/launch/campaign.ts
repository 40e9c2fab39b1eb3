import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { linesOf, matchFiles, toUnits } from '../../activities/campaign/listing.ts';
import type { Settings } from '../../activities/session/settings/index.ts';
import type { CampaignSpec, Spec } from '../../activities/session/spec.ts';
import { saveList } from '../../activities/store/units.ts';
import { FlagError, UsageError } from '../../activities/system/errors.ts';
import type { Environment } from '../../activities/system/home.ts';
import type { CampaignOptions, ListedUnit } from '../../workflows/protocol/campaign.ts';
import type { Host } from './order.ts';

const DEFAULT_PARALLEL = 4;
const LISTING_BYTES = 64 * 1024 * 1024;

/** The settings that only a campaign has. Its options beat the configuration, of which only what fits applies. */
export function campaignSettings(
  configured: Settings,
  options: CampaignOptions | undefined,
): Pick<Settings, 'script' | 'sweep' | 'escalate'> {
  if (!options) return { script: undefined, sweep: undefined, escalate: undefined };
  const { script = configured.script, sweep = configured.sweep, escalate = configured.escalate } = options;
  const canSweep = options.eachFrom !== undefined;
  const isListed = canSweep || options.each !== undefined;
  if (options.sweep && !canSweep)
    throw new UsageError(
      '--sweep asks the --each-from command what is left, and there is none. Add --each-from, or leave out --sweep.',
    );
  if (options.script && !isListed)
    throw new UsageError(
      '--script runs on each name of a list, and planned units are tasks for an agent. Add --each or --each-from, or leave out --script.',
    );
  return { script: (isListed && script) || undefined, sweep: (canSweep && sweep) || undefined, escalate };
}

/** Makes a session's spec that of a campaign, with its units listed unless they are to be planned. */
export async function asCampaign(spec: Spec, options: CampaignOptions, { env, store }: Host): Promise<Spec> {
  const units = await listUnits(spec, options, env);
  const campaign: CampaignSpec = {
    ...options,
    script: spec.settings.script,
    sweep: spec.settings.sweep,
    each: options.each === undefined ? undefined : [options.each].flat(),
    parallel: options.parallel ?? DEFAULT_PARALLEL,
    list: units && (await saveList(store, units)),
  };
  return { ...spec, campaign, variables: { BELAY_SLOT: '0' } };
}

/** Undefined when a planner is to propose them. */
export async function listUnits(
  spec: Spec,
  options: CampaignOptions,
  env: Environment,
): Promise<ListedUnit[] | undefined> {
  const { each, eachFrom } = options;
  const { settings, workspace } = spec;
  const { repo } = workspace;
  if (each !== undefined && eachFrom !== undefined)
    throw new UsageError('Give --each or --each-from, not both.');
  if (settings.inPlace)
    throw new UsageError('A campaign gives each unit a workspace of its own, so it cannot work in place.');
  if (settings.mode === 'plan')
    throw new FlagError(
      'A campaign has no plan mode. Leave out --each to have its units planned.',
      'A campaign has no plan mode. Choose another mode.',
    );

  if (each !== undefined) {
    const globs = [each].flat();
    const names = await matchFiles(repo, globs, settings.dirty ? undefined : (repo.head ?? undefined));
    if (names.length > 0) return toUnits(names);
    throw new UsageError(
      `No ${settings.dirty ? '' : 'committed '}file in ${join(repo.root, repo.subfolder)} matches ${globs.join(' ')}.`,
    );
  }
  return eachFrom === undefined
    ? undefined
    : toUnits(await runListing(eachFrom, join(repo.root, repo.subfolder), env));
}

/** The user's own command, run as if they had typed it there. */
async function runListing(command: string, cwd: string, env: Environment): Promise<string[]> {
  const running = promisify(execFile)('bash', ['--norc', '-c', command], {
    cwd,
    env,
    maxBuffer: LISTING_BYTES,
  });
  running.child.stdin?.end();
  const { stdout } = await running.catch((error: Error & { code?: unknown; stderr?: string }) => {
    throw noUnits(`failed (${String(error.code)})`, error.stderr);
  });
  const names = linesOf(stdout);
  if (names.length === 0) throw noUnits('printed nothing');
  return names;
}

function noUnits(what: string, stderr = ''): FlagError {
  const rest = `${what}, so there are no units. ${stderr}`.trim();
  return new FlagError(`--each-from ${rest}`, `The listing command ${rest}`);
}
