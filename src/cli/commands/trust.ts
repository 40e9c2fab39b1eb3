import { type Command, Option } from 'commander';
import { belayHome } from '../../../activities/system/home.ts';
import { type JsonFlag, define } from '../arguments.ts';
import { withClient } from '../connect.ts';
import { out } from '../output.ts';
import { block } from '../text.ts';

interface Flags extends JsonFlag {
  repo?: string;
  show?: boolean;
  revoke?: boolean;
}

export function trust(program: Command): void {
  define(
    program,
    'trust',
    "apply the settings in a repository's config and .mcp.json that widen access",
    'belay trust --show     # see what they are first',
  )
    .option('--repo <dir|url>', 'the repository (default: this one)')
    .option('--show', 'only list them')
    .addOption(new Option('--revoke', 'stop applying them to new sessions').conflicts('show'))
    .action((flags: Flags) => withClient(() => (flags.revoke ? revokeHere(flags) : trustHere(flags))));
}

async function revokeHere({ repo = '.', json }: Flags): Promise<void> {
  const { revokeTrust } = await import('../../config/trust.ts');
  const root = await rootOf(repo);
  await revokeTrust(belayHome(process.env), root);
  if (json) return out.json({ state: 'untrusted' });
  out.print(`${root} is not trusted now. Sessions that have started keep their settings.`);
}

async function rootOf(repo: string): Promise<string> {
  const { locateRepo } = await import('../../../activities/workspace/repo.ts');
  const { checkoutOf } = await import('../../launch/draft.ts');
  return (await locateRepo(await checkoutOf(belayHome(process.env), repo))).root;
}

async function trustHere({ repo = '.', show, json }: Flags): Promise<void> {
  const { describeTrust, trustRepo } = await import('../../config/trust.ts');
  const home = belayHome(process.env);
  const root = await rootOf(repo);
  const found = await describeTrust(home, root);
  const { files, settings, notes } = found;
  const trusts = !show && settings.length > 0;
  if (trusts) await trustRepo(home, root, found);
  const state = trusts ? 'trusted' : found.state;

  if (json) return out.json({ files, state, settings, notes });
  for (const note of notes) out.print(note);
  if (settings.length === 0) return out.print(`Nothing in ${root} needs trust.`);
  const verdict = state === 'trusted' ? 'are trusted, until they change' : 'wait for `belay trust`';
  out.print(`These settings in ${files.join(' and ')} ${verdict}:`, block(settings.join('\n')));
}
