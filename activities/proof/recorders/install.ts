import { copyFile, mkdir, readdir, writeFile } from 'node:fs/promises';
import { basename, delimiter, dirname, join } from 'node:path';
import type { Work } from '../../session/work.ts';
import { ifExists } from '../../system/errors.ts';
import { sha256 } from '../../system/hash.ts';
import { packageFile, type Environment } from '../../system/home.ts';
import { shellQuote } from '../../system/shell-quote.ts';
import { toolchainsNamed } from '../../toolchains/catalog.ts';
import { exists, removeFolder } from '../../workspace/folders.ts';
import { FOLDER_VARIABLE, FORGIVE_VARIABLE } from './protocol.ts';
import { nativeStandIn, nodeStandIn, PYTEST_PLUGIN, PYTEST_REPORT } from './scripts.ts';

/** Where one run of verify keeps its recorders, and their reports. */
export interface Recorders {
  reports: string;
  /** Files that are newer than this one were written by the run. */
  startMark: string;
  /** Leads the command's test runners to the recorders. */
  extend: (env: Environment) => Environment;
}

/** Readies the recorders in the workspace's temp folder. A retry finds them there, and the reports too. */
export async function installRecorders({ spec, key }: Work): Promise<Recorders> {
  const folder = join(spec.workspace.folder, 'tmp', `results-${sha256(key).slice(0, 16)}`);
  const [reports, bin, python, startMark] = ['reports', 'bin', 'python', 'started'].map((name) =>
    join(folder, name),
  ) as [string, string, string, string];
  const [forNode, forNative] = [join(folder, 'record-node.cjs'), join(folder, 'record-native.cjs')];
  const nodeOption = `--require ${JSON.stringify(forNode)}`;
  const families = new Set(toolchainsNamed(spec.toolchains).map(({ family }) => family));

  if (!(await exists(startMark))) {
    await removeEarlierRuns(dirname(folder));
    const files = {
      ...Object.fromEntries(Object.entries(PYTEST_PLUGIN).map(([name, text]) => [join(python, name), text])),
      ...(families.has('javascript') && { [join(bin, 'node')]: nodeStandIn(bin, nodeOption) }),
      ...(families.has('go') && { [join(bin, 'go')]: nativeStandIn(bin, 'go', forNative) }),
      ...(families.has('cargo') && { [join(bin, 'cargo')]: nativeStandIn(bin, 'cargo', forNative) }),
    };
    await mkdir(reports, { recursive: true });
    for (const path of [forNode, forNative]) await copyFile(packageFile(`dist/${basename(path)}`), path);
    for (const [path, text] of Object.entries(files)) {
      await mkdir(dirname(path), { recursive: true });
      await writeFile(path, text, { mode: 0o755 });
    }
    await writeFile(startMark, '');
  }

  const { knownFailures, results } = spec.settings;
  const joined = (separator: string, ...parts: (string | undefined)[]): string =>
    parts.filter(Boolean).join(separator);
  const extend = (env: Environment): Environment => ({
    ...env,
    [FOLDER_VARIABLE]: reports,
    PATH: joined(delimiter, bin, env.PATH),
    NODE_OPTIONS: joined(' ', env.NODE_OPTIONS, nodeOption),
    PYTHONPATH: joined(delimiter, env.PYTHONPATH, python),
    PYTEST_ADDOPTS: joined(' ', shellQuote(`--junitxml=${join(reports, PYTEST_REPORT)}`), env.PYTEST_ADDOPTS),
    ...(knownFailures && {
      [FORGIVE_VARIABLE]: '1',
      MAVEN_OPTS: joined(' ', env.MAVEN_OPTS, '-Dmaven.test.failure.ignore=true'),
    }),
  });
  return { reports, startMark, extend: results ? (env) => env : extend };
}

async function removeEarlierRuns(temp: string): Promise<void> {
  const names = (await ifExists(readdir(temp))) ?? [];
  for (const name of names.filter((name) => /^results-[\da-f]{16}$/.test(name)))
    await removeFolder(join(temp, name));
}
