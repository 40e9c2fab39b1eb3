import { join } from 'node:path';
import { runnerOf } from '../jobs/runner.ts';
import type { Access } from '../permissions/access.ts';
import { decide } from '../permissions/decide.ts';
import { ask, strictest, type Decision } from '../permissions/decision.ts';
import { isInside, resolveAccess } from '../permissions/paths.ts';
import { changesJob, type ChangesResult } from '../runner/jobs.ts';
import { BelayError, messageOf } from '../system/errors.ts';
import { sha256 } from '../system/hash.ts';
import { previewChanges } from './files/preview.ts';
import { describeSyntaxErrors } from './files/syntax.ts';
import { describeTypeErrors } from './lsp/new-errors.ts';
import type { SessionContext, SessionTool } from './session/context.ts';
import { ToolError, type Operation, type ToolResult } from './tool.ts';

/**
 * A call that a person has to approve. `shown` is a hash of what they are shown, so that an approval covers
 * nothing else.
 */
export interface NeedsApproval {
  held: Decision;
  detail: string;
  shown: string;
}

export interface CallResult extends ToolResult {
  reason?: string;
  diff?: string;
  paths?: string[];
  /** What hooks add. They are the user's own, so they stay apart from a text from outside. */
  remarks?: string[];
}

export interface ToolCall {
  tool: SessionTool;
  input: unknown;
  approved?: string;
  /** A hook's reason to ask a person, whatever the rules say. */
  objection?: string;
  /** Called once the call is sure to run. */
  onStart(): void;
}

/**
 * Decides, runs and applies one call. It is decided twice: on what the tool needs in order to run, and then
 * on the changes that it proposes, so that a person is shown the very diff that will be applied.
 */
export async function runPipeline(
  attempt: ToolCall,
  context: SessionContext,
): Promise<NeedsApproval | CallResult> {
  // An earlier attempt may have changed the file already, and the edit would then seem not to match.
  const findEarlierResult = async (): Promise<CallResult | undefined> => {
    if (attempt.tool.readOnly) return undefined;
    const { home, spec, key } = context.work;
    const earlier = await runnerOf(home, spec.workspace).recallChanges(changesKey(key));
    return earlier && describeApplied(earlier);
  };
  const result =
    (await findEarlierResult()) ??
    (await decideAndRun(attempt, context).catch((error) => asResult(error, context)));
  return ('held' in result || !result.isError ? undefined : await findEarlierResult()) ?? result;
}

async function decideAndRun(attempt: ToolCall, context: SessionContext): Promise<NeedsApproval | CallResult> {
  const { tool, input, approved, objection } = attempt;
  const { policy } = context;
  const access = await resolveAccess(
    policy.root,
    tool.access(input, context.work.spec),
    policy.userHome,
    policy.mountedAt,
  ).catch((error: unknown) => {
    throw new ToolError(messageOf(error));
  });
  const whole = decide(access, policy);
  if (whole.verdict === 'deny') return refusal(whole);

  const needs = access.filter(({ kind }) => kind !== 'write');
  const decision = strictest([
    decide(needs, policy),
    ...(objection ? [ask(objection, undefined, policy)] : []),
  ]);
  const detail = describeNeeds(needs, input);
  const shown = sha256(detail).slice(0, 16);
  if (decision.verdict === 'ask' && !approved?.startsWith(shown)) return { held: decision, detail, shown };

  const paths = access.flatMap((one) => ('path' in one ? [one.path] : []));
  // A path that needed no approval gains nothing from being listed beside one that did.
  const asked = decision.verdict === 'ask' ? paths.filter((path) => !context.mayRead(path)) : [];
  const mayRead = (path: string): boolean =>
    context.mayRead(path) || isUnderApprovedPath(asked, path, context);
  if (needs.length === access.length) attempt.onStart();
  const result = await tool.run(input, { ...context, mayRead });
  if (result.operation) return applyOperation(attempt, result.operation, shown, context);
  if (!result.changes?.length) return { ...result, paths, reason: decision.reason };
  return apply(attempt, { ...result, changes: result.changes, paths }, shown, context);
}

async function apply(
  attempt: ToolCall,
  { changes, ...result }: CallResult & Required<Pick<ToolResult, 'changes'>>,
  shownBefore: string,
  context: SessionContext,
): Promise<NeedsApproval | CallResult> {
  const { policy, work, signal } = context;
  const syntaxErrors = await describeSyntaxErrors(changes, policy.root);
  const job = changesJob(policy.root, changes, [result.text, ...syntaxErrors].join('\n'));
  const decision = decide(
    job.files.map(({ path }) => ({ kind: 'write', path })),
    policy,
  );
  if (decision.verdict === 'deny') return refusal(decision);
  const diff = previewChanges(changes, policy.root);
  if (decision.verdict === 'ask') {
    const shown = `${shownBefore}-${sha256(JSON.stringify(job.files)).slice(0, 16)}`;
    if (attempt.approved !== shown) return { held: decision, detail: diff, shown };
  }
  attempt.onStart();
  const applied = await runnerOf(work.home, work.spec.workspace).run(changesKey(work.key), job, { signal });
  const described = describeApplied(applied);
  if (described.isError) return described;
  const typeErrors = await describeTypeErrors(changes, context);
  return { ...result, text: [described.text, ...typeErrors].join('\n'), diff, reason: decision.reason };
}

async function applyOperation(
  attempt: ToolCall,
  operation: Operation,
  shownBefore: string,
  { policy }: SessionContext,
): Promise<NeedsApproval | CallResult> {
  const decision = decide(
    operation.paths.map((path) => ({ kind: 'write', path: join(policy.root, path) })),
    policy,
  );
  if (decision.verdict === 'deny') return refusal(decision);
  const diff = await operation.preview();
  const shown = `${shownBefore}-${sha256(diff).slice(0, 16)}`;
  if (decision.verdict === 'ask' && attempt.approved !== shown)
    return { held: decision, detail: diff, shown };
  attempt.onStart();
  return { ...(await operation.apply()), diff, reason: decision.reason };
}

/** Whether `path` lies under one that a person has just allowed, and no rule denies it. */
function isUnderApprovedPath(approved: string[], path: string, { policy }: SessionContext): boolean {
  return (
    approved.some((folder) => isInside(folder, path)) &&
    decide([{ kind: 'read', path }], policy).verdict !== 'deny'
  );
}

function changesKey(key: string): string {
  return `${key}-changes`;
}

function describeApplied(result: ChangesResult): CallResult {
  if (result.status === 'applied') return { text: result.note };
  return {
    text: result.status === 'refused' ? result.problem : 'Not run: the user interrupted this step.',
    isError: true,
  };
}

function describeNeeds(needs: Access[], input: unknown): string {
  const [first] = needs;
  return first?.kind === 'command' ? first.command : JSON.stringify(input, null, 2);
}

function refusal({ reason }: Decision): CallResult {
  return { text: `Not allowed. ${reason}`, isError: true, reason };
}

/** A tool's own failure is for the model to act on. Anything else, such as a full disk, fails the activity. */
function asResult(error: unknown, { signal }: SessionContext): CallResult {
  if (error instanceof ToolError) return { text: error.message, isError: true };
  if (signal.aborted && !(error instanceof BelayError))
    return { text: 'The user interrupted this call.', isError: true };
  throw error;
}
