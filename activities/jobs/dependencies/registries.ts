// Finds the registries that a project already uses, so that commands may reach them. All that is read is the user's:
// their settings, their environment, and the commit that they started from.
import { mkdir } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { loadEnvironment } from '../../session/environments.ts';
import type { Work } from '../../session/work.ts';
import { writeDurably } from '../../system/files.ts';
import { sha256 } from '../../system/hash.ts';
import { shellQuote } from '../../system/shell-quote.ts';
import { findProjects, type Project } from '../../toolchains/projects.ts';
import {
  hostsIn,
  namesRegistries,
  registriesInEnvironment,
  registriesInFile,
} from '../../toolchains/registries.ts';
import { readSettings } from '../../toolchains/settings.ts';
import { exists } from '../../workspace/folders.ts';
import { readTreeFile, treeFiles } from '../../workspace/tree-files.ts';
import { bookkeeping } from '../../workspace/workspace.ts';
import { runCommand, succeeded } from '../command.ts';
import { policyOf } from '../policy.ts';
import { addRegistries, readNote, sharedFolder } from './known.ts';
import { withLockedVersion } from './projects.ts';

const MAX_FILES = 200;
const PROBE_MS = 60_000;
const PROBE_KEPT_MS = 24 * 3_600_000;

export async function learnRegistries(work: Work): Promise<void> {
  const { workspace, userHome, sandbox } = work.spec;
  const { repo } = workspace;
  if (sandbox !== 'on' || !repo.head || (await exists(bookkeeping(workspace, 'registries')))) return;

  const files = await treeFiles(repo, repo.head);
  const projects = await Promise.all(findProjects(files).map((found) => withLockedVersion(repo, found)));
  const named = [
    ...registriesInEnvironment(await loadEnvironment(work.home, work.spec)),
    ...readSettings(userHome).flatMap(({ path, text }) => registriesInFile(path, text)),
  ];
  const depth = (path: string): number => path.split('/').length;
  const sources = files.filter(
    ({ path }) => namesRegistries(path) && !/(^|\/)(fixtures?|testdata|__\w+__)\//.test(path),
  );
  for (const file of sources.sort((one, other) => depth(one.path) - depth(other.path)).slice(0, MAX_FILES)) {
    named.push(...registriesInFile(file.path, await readTreeFile(repo, file)));
  }
  const hosts = [...new Set([...named, ...(await probe(work, projects, named))])];
  await addRegistries(workspace, hosts);
  if (hosts.length > 0) work.log.note(`Commands may reach the project's registries: ${hosts.join(', ')}.`);
}

/** Asks the package managers themselves, once a day for each repository. Only they know their defaults. */
async function probe(work: Work, projects: Project[], named: string[]): Promise<string[]> {
  const outermost = new Map(projects.toReversed().map(({ toolchain, folder }) => [toolchain.probe, folder]));
  const lines = [...outermost].map(
    ([command = ':', folder]) =>
      `(cd ${shellQuote(posix.join('.', folder))} && { ${command}\n}) 2>/dev/null &`,
  );
  const command = [...lines, 'wait'].join('\n');
  const question = sha256(JSON.stringify([command, [...new Set(named)].sort()]));
  const folder = sharedFolder(work.home, work.spec.workspace.repo);
  const last = await readNote<{ question: string; at: number; hosts: string[] }>(join(folder, 'registries'));
  if (last?.question === question && Date.now() - last.at < PROBE_KEPT_MS) return last.hosts;

  const result = await runCommand(work, await policyOf(work, 'auto'), {
    key: `${work.key}-registries`,
    title: 'setup: find the package registries',
    command,
    timeoutMs: PROBE_MS,
    anyHost: true,
    repeatable: true,
  });
  const hosts = [...hostsIn(result.output), ...(result.reachedHosts ?? [])];
  if (succeeded(result)) {
    await mkdir(folder, { recursive: true, mode: 0o700 });
    await writeDurably(join(folder, 'registries'), JSON.stringify({ question, at: Date.now(), hosts }));
  }
  return hosts;
}
