// Who sees a finding, and in which order: the agent, then an auditor, then a person.

import { startChildSession, stopChildren, superviseUntil } from '../children/children.ts';
import type { RequestDraft } from '../protocol/activities.ts';
import type { News } from '../protocol/children.ts';
import { closingItem, itemsLeft } from '../protocol/effects.ts';
import {
  AUDITOR,
  clearGranted,
  describeFinding,
  FINDINGS_NOTE,
  grantFor,
  uncleared,
  type Finding,
  type FindingKind,
} from '../protocol/proof.ts';
import { hasEnded } from '../protocol/status.ts';
import { plural } from '../protocol/text.ts';
import { ask, withdraw } from '../requests/requests.ts';
import { perform } from '../scheduling/perform.ts';
import { showing } from '../scheduling/waiting.ts';
import { failCheck, files, progress, tellModel, type PhaseOf, type Session, type Verdict } from './state.ts';
import { subagentLaunch } from './switching.ts';

type Checking = PhaseOf<'check'>;

/** No task calls for a failure to be hidden, and an auditor cannot stand in for one that said nothing. */
const FOR_PEOPLE: FindingKind[] = ['test-failing', 'unjudged'];

/** The agent has heard of its plan and of what was left out, and must not undo what may be the user's edit. */
const UNTOLD: FindingKind[] = ['plan-open', 'left-out', 'protected'];

const UNJUDGED: Finding = {
  id: 'unjudged',
  kind: 'unjudged',
  path: '',
  summary: 'The judge gave no verdict that could be read.',
};

/** Makes the proof. The agent hears of findings once, and may undo or explain them. */
export async function guard(state: Session, { verified, accepted }: Checking): Promise<Verdict> {
  const { at, profile, watch, grants } = state;
  const openItems = itemsLeft(at.plan).map(({ text }) => text);
  const isNeeded = profile.guard !== 'off' && (at.checkpoint !== at.base || openItems.length > 0);
  const outcome = isNeeded
    ? await perform(state, 'guard', 'compare with the base', { ...files(state), grants, openItems })
    : undefined;
  if (outcome?.kind === 'halted') return 'again';

  const earlier = findingsOf(state);
  // Evidence is a run on one checkpoint's code.
  if (state.proven?.checkpoint !== at.checkpoint) for (const finding of earlier) delete finding.evidence;
  const findings = (outcome?.findings ?? []).map(
    (found) => earlier.find(({ id }) => id === found.id) ?? found,
  );
  // The judge is not asked again, so that it gave no verdict stays true.
  if (accepted === at.checkpoint) findings.push(...earlier.filter(({ id }) => id === UNJUDGED.id));
  const unguarded = profile.guard === 'off' || undefined;
  const inProgress = closingItem(at.plan)?.text;
  const proof = {
    commit: at.checkpoint,
    verify: profile.verify,
    ...verified,
    findings,
    unguarded,
    inProgress,
  };
  state.proven = { checkpoint: at.checkpoint, proof };

  const news = openFindings(state).filter(
    (found) => !UNTOLD.includes(found.kind) && !earlier.includes(found),
  );
  if (news.length === 0 || watch.findingsTold) return 'passed';
  watch.findingsTold = true;
  tellModel(
    state,
    `${FINDINGS_NOTE}\n\n${listed(news)}\n\nUndo those of your changes that the task does not call for, and explain the others in your reply. An auditor will read it. If the task cannot be done without them, it is fine to say so.`,
  );
  return 'back to the model';
}

/** A fresh, read-only session clears the findings that the task calls for and, with `--judge`, judges the work. */
export async function audit(state: Session, phase: Checking): Promise<Verdict> {
  if (!phase.auditor) return startAuditor(state, phase);
  const { id, findings } = phase.auditor;
  const news = (): News | undefined => state.children[id]?.news;
  const finished = (): boolean => hasEnded(news()?.state ?? 'failed');
  if (!finished()) await showing(state, { what: `waiting for ${id}` }, superviseUntil(state, finished));
  if (!finished()) return 'again';

  const input = { answer: news()?.state === 'done' ? news()?.result?.stored : undefined, findings };
  const { judgement, objections } = await perform(state, 'readAudit', "read the auditor's verdict", input);
  delete state.children[id];
  delete phase.auditor;
  for (const finding of findingsOf(state).filter(({ id }) => findings.includes(id))) {
    if (!(finding.id in objections)) finding.clearedBy = AUDITOR;
    // Work that goes back to the agent is audited again.
    else if (judgement?.passed !== false) finding.objection = objections[finding.id];
  }
  if (!state.profile.judge || judgement?.passed) return 'passed';
  if (!judgement) {
    findingsOf(state).push({ ...UNJUDGED });
    return 'passed';
  }
  if (state.proven) state.proven.proof.rejected = true;
  tellModel(state, 'A reviewer has read the task and your diff, and sends the work back:', judgement.stored);
  return failCheck(state, 'the judge', state.at.checkpoint);
}

async function startAuditor(state: Session, phase: Checking): Promise<Verdict> {
  const { at, grants, profile } = state;
  const findings = openFindings(state).filter(
    ({ kind, objection }) => !objection && !FOR_PEOPLE.includes(kind),
  );
  if (findings.length === 0 && (!profile.judge || phase.accepted === at.checkpoint)) return 'passed';
  const input = { ...files(state), head: at.head ?? '', answer: phase.answer.stored, grants, findings };
  const brief = await perform(state, 'briefAuditor', 'brief an auditor', input);
  if (brief.kind === 'halted') return 'again';

  for (const [index, finding] of findings.entries()) finding.evidence = brief.findings[index]?.evidence;
  const ordinal = ++state.counters.children;
  const id = `${state.ref.id}.${AUDITOR}-${ordinal}`;
  phase.auditor = { id, findings: findings.map(({ id }) => id) };
  await startChildSession(state, { id, ordinal }, subagentLaunch(state, brief.profile));
  return 'again';
}

/** For an interrupt or a new verify, which ends the checks. */
export async function dismissAuditor(state: Session, { auditor }: Checking): Promise<Verdict> {
  if (auditor && !(await stopChildren(state))) return 'again';
  if (auditor) delete state.children[auditor.id];
  return 'back to the model';
}

/** One request, for `--review` and for all findings that are still open. */
export async function review(state: Session, phase: Checking): Promise<Verdict> {
  const { profile, orders, at, grants } = state;
  const open = openFindings(state);
  if (open.length === 0 && (!profile.review || phase.accepted === at.checkpoint)) {
    withdraw(state);
    return 'passed';
  }
  phase.review ??= await draftReview(state, open);
  const isMoot = (): boolean => !!orders.sync || !!orders.configure || state.grants.length > grants.length;
  const answer = await ask(state, `review ${at.step}`, phase.review, isMoot);
  if (!answer) return orders.sync ? 'back to the model' : 'again';

  const person = answer.by ?? 'a person';
  for (const finding of open) {
    if (answer.decision === 'allow') finding.clearedBy = person;
    else finding.objection = `It was sent back by ${person}.`;
  }
  if (answer.decision === 'allow') return 'passed';
  const objected = open.length > 0 ? ` They were asked about this:\n\n${listed(open)}` : '';
  tellModel(state, `The user has reviewed the work and does not accept it yet.${objected}`);
  if (answer.message) orders.messages.push(answer.message);
  return 'back to the model';
}

async function draftReview(state: Session, open: Finding[]): Promise<RequestDraft> {
  const input = { ...files(state), proof: progress(state).proof };
  const { summary, detail, whole } = await perform(state, 'describeChanges', 'diff for the review', input);
  if (open.length === 0) return { kind: 'review', summary, detail, whole };
  const kinds = [...new Set(open.map(({ kind }) => kind))].join(', ');
  return {
    kind: 'review',
    summary: `Review ${plural(open.length, 'finding')}: ${kinds}`,
    detail,
    whole,
    reason: 'Approving clears the findings in your name. Denying sends the work back to the agent.',
    remember: state.profile.kind === 'unit' ? [...new Set(open.map(grantFor))] : undefined,
  };
}

function findingsOf({ proven }: Session): Finding[] {
  return proven?.proof.findings ?? [];
}

/** The findings that hold the work up. Those of a kind that a person has allowed for good are cleared here. */
function openFindings(state: Session): Finding[] {
  const findings = findingsOf(state);
  clearGranted(findings, state.grants);
  return uncleared(findings).filter(({ kind }) => state.profile.guard === 'ask' || kind === 'unjudged');
}

function listed(findings: Finding[]): string {
  return findings.map((finding) => `- ${describeFinding(finding)}`).join('\n');
}
