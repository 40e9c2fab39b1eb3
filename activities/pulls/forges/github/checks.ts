// GitHub's checks and their logs. There are two kinds: check runs, which include the jobs of Actions, and commit statuses.
import type { Endpoints } from '@octokit/types';
import { webFetch } from '../../../system/http.ts';
import { ForgeError, MAX_LOG_BYTES, REQUEST_TIMEOUT_MS, type Access, type Check } from '../forge.ts';
import { readTail, unreachable } from '../replies.ts';
import { listAll, PER_PAGE, StatusError, type Client } from './client.ts';

type Run = Endpoints['GET /repos/{owner}/{repo}/check-runs/{check_run_id}']['response']['data'];
type Combined = Endpoints['GET /repos/{owner}/{repo}/commits/{ref}/status']['response']['data'];

const PASSED = ['success', 'neutral', 'skipped'];
const FAILED = ['failure', 'error', 'timed_out', 'startup_failure'];
const TIMESTAMP = /^\uFEFF?\d{4}-\d\d-\d\dT[\d:.]+Z ?/gm;

export async function listChecks(client: Client, access: Access, ref: string): Promise<Check[]> {
  const query = { owner: access.owner, repo: access.repo, ref, per_page: PER_PAGE };
  const allRuns = await listAll(
    client.paginate.iterator('GET /repos/{owner}/{repo}/commits/{ref}/check-runs', {
      ...query,
      filter: 'latest',
    }),
  );
  const statuses = await listAll(
    client.paginate.iterator('GET /repos/{owner}/{repo}/commits/{ref}/status', query),
    // Despite its types, the plugin does not unwrap a list that comes with a `url`.
    (page) => (page as unknown as Combined).statuses,
  );
  const runs = await latestRuns(client, access, ref, allRuns);
  // A matrix cancels its other jobs when one fails. Nobody will run those again, so they must not be waited for.
  const failedSuites = new Set(runs.filter((run) => stateOf(run.conclusion) === 'failed').map(suiteOf));
  return [
    ...runs
      .filter((run) => run.conclusion !== 'cancelled' || !failedSuites.has(suiteOf(run)))
      .map((run) => ({
        id: `run-${run.id}`,
        name: run.name,
        state: stateOf(run.conclusion),
        summary: run.output.title || (run.conclusion ?? run.status).replaceAll('_', ' '),
        url: run.html_url ?? undefined,
      })),
    ...statuses.map((status) => ({
      id: `status-${status.id}`,
      name: status.context,
      state: stateOf(status.state),
      summary: status.description ?? '',
      url: status.target_url ?? undefined,
    })),
  ];
}

/** A run that is cancelled, stale or needs action has not passed, but no change to the code would fix it. It waits for a person. */
function stateOf(conclusion: string | null): Check['state'] {
  if (PASSED.includes(conclusion ?? '')) return 'passed';
  return FAILED.includes(conclusion ?? '') ? 'failed' : 'pending';
}

const suiteOf = (run: Run): string => String(run.check_suite?.id);
const isJob = (run: Run): boolean => run.app?.slug === 'github-actions';

/**
 * GitHub gives the latest run in each suite, and a workflow that is triggered again gets a new suite. The name does not
 * tell such a repeat from another workflow's job, so the workflows are looked up.
 */
async function latestRuns(
  client: Client,
  { owner, repo }: Access,
  commit: string,
  runs: Run[],
): Promise<Run[]> {
  const names = runs.filter(isJob).map((run) => run.name);
  if (new Set(names).size === names.length) return runs;
  const query = { owner, repo, head_sha: commit, per_page: PER_PAGE };
  const workflows = await listAll(
    client.paginate.iterator('GET /repos/{owner}/{repo}/actions/runs', query),
  ).catch((error: unknown) => (isDenied(error) ? [] : Promise.reject(error as Error)));
  const triggers = new Map(
    workflows.map((run) => [String(run.check_suite_id), `${run.workflow_id} ${run.event}`]),
  );
  const isRepeat = (later: Run, run: Run): boolean =>
    later.name === run.name &&
    later.id > run.id &&
    suiteOf(later) !== suiteOf(run) &&
    triggers.has(suiteOf(run)) &&
    triggers.get(suiteOf(later)) === triggers.get(suiteOf(run));
  return runs.filter((run) => !runs.some((later) => isRepeat(later, run)));
}

export async function readLog(client: Client, access: Access, check: Check): Promise<string> {
  if (!check.id.startsWith('run-')) return check.summary;
  const query = {
    owner: access.owner,
    repo: access.repo,
    check_run_id: Number(check.id.slice('run-'.length)),
  };
  const { data: run } = await client.request('GET /repos/{owner}/{repo}/check-runs/{check_run_id}', query);
  const { title, summary, text, annotations_count } = run.output;
  const route = 'GET /repos/{owner}/{repo}/check-runs/{check_run_id}/annotations';
  const annotations = annotations_count
    ? await listAll(client.paginate.iterator(route, { ...query, per_page: PER_PAGE }))
    : [];
  const notes = annotations.map(
    (note) =>
      `${note.path}:${note.start_line}: ${note.annotation_level ?? 'notice'}: ${note.message ?? note.title ?? ''}`,
  );
  // A job and its check run have the same id.
  const log = isJob(run) ? await readJobLog(client, access, query.check_run_id) : '';
  const whole = [log.trimEnd(), title, summary, text, notes.join('\n')].filter(Boolean).join('\n\n');
  return tailOf(Buffer.from(whole)) || check.summary;
}

/** Where the log is gone or closed to Belay, a line that says so. */
async function readJobLog(client: Client, access: Access, job_id: number): Promise<string> {
  const missing = (why: string): string => `(The job's log could not be read. ${why})`;
  const query = { owner: access.owner, repo: access.repo, job_id, request: { redirect: 'manual' as const } };
  let url: string;
  try {
    const { headers } = await client.request('GET /repos/{owner}/{repo}/actions/jobs/{job_id}/logs', query);
    url = new URL(headers.location ?? '', access.apiUrl).href;
  } catch (error) {
    if (!isDenied(error)) throw error;
    return missing(error.status === 403 ? 'The token needs read access to Actions.' : 'It may have expired.');
  }

  // The URL is signed, and gets no token.
  let response: Response;
  try {
    response = await webFetch(url, { signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) }, access.env);
  } catch (error) {
    // A firewall that lets the API through may block the storage for good, so waiting may not help.
    return missing(unreachable(access, url, error).message);
  }
  try {
    // The extra byte shows whether the log was cut.
    if (response.ok) return tailOf(await readTail(response, MAX_LOG_BYTES + 1)).replace(TIMESTAMP, '');
    await response.body?.cancel();
  } catch (error) {
    throw unreachable(access, url, error);
  }
  const answer = `${new URL(url).host} answered ${response.status}.`;
  if (response.status < 500) return missing(answer);
  throw new ForgeError('unavailable', `The job's log is unavailable: ${answer}`);
}

function isDenied(error: unknown): error is StatusError {
  return error instanceof StatusError && [403, 404, 410].includes(error.status);
}

/** Without the line that the cut falls in, unless that is the last. */
function tailOf(bytes: Buffer): string {
  if (bytes.length <= MAX_LOG_BYTES) return bytes.toString();
  const tail = bytes.subarray(-MAX_LOG_BYTES).toString();
  return tail.slice(tail.trimEnd().indexOf('\n') + 1).replace(/^\uFFFD+/, '');
}
