import type { Command } from 'commander';
import { belayHome } from '../../../activities/support/home.ts';
import { type JsonFlag, define } from '../arguments.ts';
import { withClient } from '../connect.ts';
import { out } from '../output.ts';
import { block } from '../text.ts';

interface Flags extends JsonFlag {
  repo?: string;
  show?: boolean;
}

export function trust(program: Command): void {
  define(
    program,
    'trust',
    "apply the settings in a repository's config that widen access",
    'belay trust --show     # see what they are first',
  )
    .option('--repo <dir>', 'the repository (default: this one)')
    .option('--show', 'only list them')
    .action((flags: Flags) => withClient(() => trustHere(flags)));
}

async function trustHere({ repo = '.', show, json }: Flags): Promise<void> {
  const { locateRepo } = await import('../../../activities/workspace/repo.ts');
  const { describeTrust, trustRepo } = await import('../../config/trust.ts');
  const home = belayHome(process.env);
  const { root } = await locateRepo(repo);
  const found = await describeTrust(home, root);
  const { file, settings } = found;
  const trusts = !show && settings.length > 0;
  if (trusts) await trustRepo(home, root, found);
  const state = trusts ? 'trusted' : found.state;

  if (json) return out.json({ file, state, settings });
  if (settings.length === 0) return out.print(`Nothing in ${file} needs trust.`);
  const verdict = state === 'trusted' ? 'are trusted, until they change' : 'wait for `belay trust`';
  out.print(`These settings in ${file} ${verdict}:`, block(settings.join('\n')));
}
