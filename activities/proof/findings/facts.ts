import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Files } from '../../../workflows/protocol/activities.ts';
import type { Finding } from '../../../workflows/protocol/proof.ts';
import type { Work } from '../../session/work.ts';
import type { TreeFile } from '../../toolchains/projects.ts';
import { changedFiles } from '../../workspace/index.ts';
import { readBlobs, readEdits, treeFiles, type Edit } from '../../workspace/tree-files.ts';

/** All that findings are made from, besides test results. Plain data, so that the rules are pure functions. */
export interface Facts {
  edits: Edit[];
  /** The paths of the base. */
  paths: string[];
  /** The user's verify and setup commands. */
  commands: string[];
  /** Where those run. */
  folder: string;
  /** The base's version of each file that may say what a command does: manifests and shell scripts. */
  scripts: Map<string, string>;
}

/** A finding before it has an id. */
export type Found = Pick<Finding, 'kind' | 'path' | 'summary'>;

const SCRIPT =
  /(^|\/)(package\.json|(GNU)?[Mm]akefile|[Jj]ustfile)$|\.(sh|bash|mk)$|^(\.ci|ci|bin|scripts?|tools)\/[^.]+$/;
const MOST_SCRIPTS = 2000;

export async function readFacts({ spec }: Work, { base, checkpoint }: Files): Promise<Facts> {
  const { repo, root } = spec.workspace;
  const { settings, landing, campaign } = spec;
  const [edits, files] = await Promise.all([readEdits(repo, base, checkpoint), treeFiles(repo, base)]);
  const upstream = landing?.upstream && (await changedFiles(repo, landing.upstream, checkpoint));
  const own = upstream && new Set(upstream.map(({ path }) => path));
  // A sparse clone may never have fetched the others.
  const isPresent = ({ path }: TreeFile): boolean =>
    repo.sparse === undefined || existsSync(join(root, path));
  const scripts = files.filter((file) => SCRIPT.test(file.path) && isPresent(file)).slice(0, MOST_SCRIPTS);
  const texts = await readBlobs(
    repo,
    scripts.map(({ blob }) => blob),
  );
  const commands = [
    settings.verify,
    settings.setup,
    landing?.verify,
    landing?.finalVerify,
    campaign?.finalVerify,
  ];
  return {
    edits: own ? edits.filter(({ path }) => own.has(path)) : edits,
    paths: files.map(({ path }) => path),
    commands: commands.filter((command) => command !== undefined),
    folder: repo.subfolder,
    scripts: new Map(scripts.map(({ path, blob }) => [path, texts.get(blob) ?? ''])),
  };
}
