// How the work on a repository that is named by its URL leaves a host: to the store, and the result to the URL.
import type { Work } from '../../session/work.ts';
import { database, git } from '../../workspace/git.ts';
import { isAmong } from '../../workspace/intake.ts';
import { type Mirror, pushBranch, remoteBranch } from '../../workspace/mirror.ts';
import { branchName, escapeId, sessionRef } from '../../workspace/names.ts';
import type { HostLog, Refs } from './host-log.ts';
import { receivePacks, storePack } from './packs.ts';

/** A piece of work's lease on its workspace, which lasts until the workspace next moves. */
export interface Lease {
  work: Work;
  hostLog: HostLog;
  epoch: number;
}

/** Sends the refs that have moved, with their objects and those of `others`. */
export async function ship({ work, hostLog, epoch }: Lease, mirror: Mirror, others: string[]): Promise<void> {
  const { name, repo } = work.spec.workspace;
  const shipped = hostLog.refs.get(name) ?? {};
  const moved = Object.entries(await ownRefs(work)).filter(([ref, commit]) => shipped[ref] !== commit);
  const known = [...hostLog.refs.values()].flatMap((refs) => Object.values(refs));
  const commits = [
    ...moved.map(([, commit]) => commit),
    ...others.filter((commit) => !known.includes(commit)),
  ];
  if (commits.length === 0) return;

  await receivePacks(work.store, mirror, hostLog);
  const pack = await storePack(work.store, mirror, commits, repo.head ? [repo.head, ...known] : known);
  const refs = Object.fromEntries(moved);
  await hostLog.add({ kind: 'shipment', workspace: name, epoch, mirror: mirror.id, refs, pack });
}

/** Puts the refs back to what was last shipped, dropping whatever this host did too late. */
export async function adoptRefs({ work, hostLog }: Lease): Promise<void> {
  const { name, repo } = work.spec.workspace;
  const shipped = hostLog.refs.get(name) ?? {};
  const stale = Object.keys(await ownRefs(work)).filter((ref) => !(ref in shipped));
  const orders = [
    ...stale.map((ref) => `delete ${ref}\n`),
    ...Object.entries(shipped).map(([ref, commit]) => `update ${ref} ${commit}\n`),
  ];
  await git(database(repo), ['update-ref', '--stdin'], orders.join(''));
}

/** Pushes a tip that has moved since the start. Returns why it could not, if that is for a person to settle. */
export async function deliver({ work, hostLog }: Lease, mirror: Mirror): Promise<string | undefined> {
  const { id, name } = work.spec.workspace;
  const ref = sessionRef(id, 'tip');
  const tip = hostLog.refs.get(name)?.[ref];
  if (!tip || tip === hostLog.delivered) return undefined;
  const tips = hostLog.shipments.flatMap(({ refs }) => refs[ref] ?? []);
  if (tips.length === 1) return undefined;

  // Only an earlier tip, or a commit that this one includes, is ever replaced, so neither a person's commit nor a newer host's can be lost.
  const found = await remoteBranch(mirror, id);
  const isOurs =
    found === undefined || tips.includes(found) || (await isAmong(work.spec.workspace.repo, found, [tip]));
  if (isOurs) await pushBranch(mirror, id, found, tip);
  await hostLog.add({ kind: 'delivery', tip });
  if (isOurs) return undefined;
  return `${branchName(id)} at ${mirror.url} has been changed by someone else, so it was not moved. \`belay sync\` joins the two.`;
}

/** The refs that only this workspace's host moves. The root session's include those of the result. */
async function ownRefs({ spec }: Work): Promise<Refs> {
  const { id, name, repo } = spec.workspace;
  const result = [
    ...['tip', 'base', 'published'].map((ref) => sessionRef(id, ref)),
    `refs/heads/${branchName(id)}`,
  ];
  const patterns = [sessionRef(id, `workspaces/${escapeId(name)}`), ...(spec.kind === 'root' ? result : [])];
  const lines = await git(database(repo), ['for-each-ref', '--format=%(refname) %(objectname)', ...patterns]);
  return Object.fromEntries(
    [...lines.matchAll(/^(\S+) (\w+)$/gm)].map(([, ref = '', commit = '']) => [ref, commit]),
  );
}
