// Gitea, and Forgejo, which has kept its API.
import * as z from 'zod';
import type { Access, Forge, ForgeKind, NewPull, Pull } from '../forge.ts';
import { listChecks, readLog } from './checks.ts';
import { Client, Identified } from './client.ts';
import { listComments, postComment } from './comments.ts';
import { canWrite } from './writers.ts';

/** Gitea cannot filter pull requests by their branch, so only so many of the closed ones are searched. */
const RECENTLY_CLOSED = 100;

const Branch = z.object({ label: z.string(), sha: z.string(), repo_id: z.number() });
const ListedPull = Identified.extend({ number: z.number(), head: Branch, base: Branch });
const FullPull = ListedPull.extend({
  html_url: z.string(),
  state: z.string(),
  body: z.string(),
  merged: z.boolean(),
  mergeable: z.boolean(),
});
const Refs = z.array(z.object({ object: z.object({ sha: z.string() }) }));
const Repository = z.object({ default_branch: z.string() });

export const gitea: ForgeKind = {
  defaultApiUrl: (origin) => `${origin}/api/v1`,
  tokenVariables: () => ['GITEA_TOKEN'],
  scopes: 'write:repository and write:issue, and in an organization also read:organization and read:user',
  connect,
};

function connect(access: Access): Forge {
  const client = new Client(access);
  return {
    checkAccess: () => checkAccess(client),
    findPull: (branch) => findPull(client, branch),
    getPull: (number) => getPull(client, number),
    createPull: (draft) => createPull(client, draft),
    updatePull: (number, change) => updatePull(client, number, change),
    listChecks: (commit) => listChecks(client, commit),
    readLog: (check) => readLog(client, check),
    listComments: (number) => listComments(client, number),
    canWrite: (login) => canWrite(client, login),
    postComment: (number, body, thread) => postComment(client, number, body, thread),
  };
}

async function checkAccess(client: Client): Promise<void> {
  await client.request(`${client.repoUrl}/pulls?limit=1`, z.array(Identified));
}

async function findPull(client: Client, branch: string): Promise<Pull | undefined> {
  for await (const pull of client.list(`${client.repoUrl}/pulls?state=open`, ListedPull))
    if (isFromBranch(pull, branch)) return getPull(client, pull.number);
  const closed = await findLatestClosed(client, branch);
  return closed ? getPull(client, closed) : undefined;
}

async function findLatestClosed(client: Client, branch: string): Promise<number | undefined> {
  const numbers: number[] = [];
  let seen = 0;
  for await (const pull of client.list(
    `${client.repoUrl}/pulls?state=closed&sort=recentupdate`,
    ListedPull,
  )) {
    if (isFromBranch(pull, branch)) numbers.push(pull.number);
    if (++seen === RECENTLY_CLOSED) break;
  }
  if (numbers.length > 0) return Math.max(...numbers);
  if (seen < RECENTLY_CLOSED) return undefined;

  // This route finds one of any age, but needs the base, and gives the first of several.
  const { default_branch } = await client.request(client.repoUrl, Repository);
  const path = [default_branch, ...branch.split('/')].map(encodeURIComponent).join('/');
  return (await client.getIfShown(`${client.repoUrl}/pulls/${path}`, ListedPull))?.number;
}

/** Unlike `ref`, `label` still names a branch that has been deleted. */
function isFromBranch({ head, base }: z.infer<typeof ListedPull>, branch: string): boolean {
  return head.label === branch && head.repo_id === base.repo_id;
}

async function getPull(client: Client, number: number): Promise<Pull> {
  const pull = toPull(await client.request(`${client.repoUrl}/pulls/${number}`, FullPull));
  if (pull.state === 'open') return pull;
  // Gitea gives the branch's latest commit as the head, even one that was pushed after the merge.
  const refs = await client.getIfShown(`${client.repoUrl}/git/refs/pull/${number}/head`, Refs);
  return { ...pull, head: refs?.[0]?.object.sha ?? pull.head };
}

async function createPull(client: Client, { branch, base, title, body, draft }: NewPull): Promise<Pull> {
  const pull = { head: branch, base, title: draft ? `WIP: ${title}` : title, body };
  return toPull(await client.request(`${client.repoUrl}/pulls`, FullPull, { method: 'POST', body: pull }));
}

async function updatePull(
  client: Client,
  number: number,
  { body, base }: { body?: string; base?: string },
): Promise<void> {
  const url = `${client.repoUrl}/pulls/${number}`;
  await client.request(url, ListedPull, { method: 'PATCH', body: { body, base } });
}

function toPull(pull: z.infer<typeof FullPull>): Pull {
  const isOpen = pull.state === 'open';
  return {
    number: pull.number,
    url: pull.html_url,
    state: pull.merged ? 'merged' : isOpen ? 'open' : 'closed',
    head: pull.head.sha,
    base: pull.base.label,
    baseCommit: pull.base.sha,
    body: pull.body,
    // Nor is it mergeable as a draft, or while Gitea checks.
    mayConflict: isOpen && !pull.mergeable,
  };
}
