// Gitea's checks and their logs. Every check is a commit status, and only a job of Actions has a log.
import * as z from 'zod';
import { MAX_LOG_BYTES, type Check } from '../forge.ts';
import { Identified, PER_PAGE, type Client } from './client.ts';

const Status = Identified.extend({
  context: z.string(),
  status: z.string(),
  description: z.string(),
  target_url: z.string(),
});
const Linked = Identified.extend({ html_url: z.string() });
const Runs = z.object({ workflow_runs: z.array(Linked) });

const PASSED = ['success', 'warning', 'skipped'];
const FAILED = ['failure', 'error'];
const JOB_PAGE = /^(\/actions\/runs\/\d+)\/jobs\/\d+$/;

export async function listChecks(client: Client, commit: string): Promise<Check[]> {
  const route = `${client.repoUrl}/commits/${encodeURIComponent(commit)}/status`;
  const checks: Check[] = [];
  for await (const { id, context, status, description, target_url } of client.list(
    route,
    Status,
    'statuses',
  )) {
    // Actions gives only a path.
    const url = target_url.startsWith('/') ? new URL(client.apiUrl).origin + target_url : target_url;
    checks.push({
      // Statuses are numbered from 1 for each commit.
      id: `${commit}:${id}`,
      name: context,
      state: stateOf(status),
      summary: description,
      ...(/^https?:\/\//i.test(url) && { url }),
    });
  }
  return checks;
}

function stateOf(status: string): Check['state'] {
  if (PASSED.includes(status)) return 'passed';
  return FAILED.includes(status) ? 'failed' : 'pending';
}

export async function readLog(client: Client, { id, url = '', summary }: Check): Promise<string> {
  const { repoUrl, siteUrl } = client;
  const isOwn = url.toLowerCase().startsWith(siteUrl.toLowerCase());
  const [jobPage, runPage] = JOB_PAGE.exec(url.slice(siteUrl.length)) ?? [];
  if (!isOwn || !jobPage || !runPage) return summary;

  const commit = id.replace(/:.*/, '');
  const job = await findJob(client, commit, runPage, jobPage);
  // Only an owner may list the runs. The job's page offers the log too, if the repository is public.
  const logUrl = job ? `${repoUrl}/actions/jobs/${job}/logs` : `${siteUrl}${jobPage}/logs`;
  const { ok, headers, text } = await client.send(logUrl, { maxBytes: MAX_LOG_BYTES });
  const isLog = ok && headers.get('content-type')?.startsWith('text/plain');
  return isLog && text ? text : summary;
}

/** The API knows runs and jobs by other numbers than their pages do. */
async function findJob(
  client: Client,
  commit: string,
  runPage: string,
  jobPage: string,
): Promise<number | undefined> {
  const route = `${client.repoUrl}/actions/runs`;
  const runs = await client.getIfShown(
    `${route}?head_sha=${encodeURIComponent(commit)}&limit=${PER_PAGE}`,
    Runs,
  );
  const run = runs?.workflow_runs.find(({ html_url }) => html_url.endsWith(runPage));
  if (!run) return undefined;
  for await (const job of client.list(`${route}/${run.id}/jobs`, Linked, 'jobs'))
    if (job.html_url.endsWith(jobPage)) return job.id;
  return undefined;
}
