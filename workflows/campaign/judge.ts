// `--judge` reads each unit alone, and so cannot see two that solve one problem in two ways. At the end it reads them all.
import { startChildSession, superviseUntil } from '../children/children.ts';
import { AUDITOR } from '../protocol/proof.ts';
import { launchOf } from '../protocol/session.ts';
import { hasEnded, TEXT_LIMITS } from '../protocol/status.ts';
import { oneLine } from '../protocol/text.ts';
import { perform } from '../scheduling/perform.ts';
import { showing } from '../scheduling/waiting.ts';
import { askCampaign, describeWork, followUp } from './reviews.ts';
import { addSolo, hasChoice, type Campaign } from './state.ts';

const MAX_FIXES = 2;

type Judge = NonNullable<Campaign['course']['judge']>;

export async function judgeBranch(state: Campaign): Promise<void> {
  const { course, profile } = state;
  const judge = (course.judge ??= { fixes: 0 });
  if (judge.tip !== course.tip) delete judge.verdict;
  if (!profile.judge || course.tip === course.base) pass(state);
  else if (judge.verdict !== undefined) await askPerson(state, judge.verdict);
  else if (judge.session) await readVerdict(state, judge, judge.session);
  else await startJudge(state, judge);
}

async function startJudge(state: Campaign, judge: Judge): Promise<void> {
  const { base, tip, advice } = state.course;
  const { profile } = await perform(state, 'briefJudge', 'brief a judge of the whole branch', {
    base,
    checkpoint: tip,
    advice,
  });
  const ordinal = ++state.counters.children;
  judge.tip = tip;
  judge.session = `${state.ref.id}.${AUDITOR}-${ordinal}`;
  await startChildSession(state, { id: judge.session, ordinal }, launchOf(profile));
}

async function readVerdict(state: Campaign, judge: Judge, id: string): Promise<void> {
  const { course } = state;
  const finished = (): boolean => hasEnded(state.children[id]?.news.state ?? 'stopped');
  if (!finished())
    return showing(
      state,
      { what: `waiting for ${id}` },
      superviseUntil(state, () => finished() || hasChoice(state)),
    );
  const { state: ending = 'stopped', result } = state.children[id]?.news ?? {};
  const input = { answer: ending === 'done' ? result?.stored : undefined, findings: [] };
  const { judgement } = await perform(state, 'readAudit', "read the judge's verdict", input);
  delete state.children[id];
  delete judge.session;
  // It was stopped with the campaign, or more has landed since, so another starts.
  if (ending === 'stopped' || judge.tip !== course.tip) return;
  if (judgement?.passed) return pass(state);
  if (judgement && judge.fixes++ < MAX_FIXES) {
    course.stage = 'after';
    const feedback = {
      text: 'A reviewer has read the whole branch, and sends it back:',
      stored: judgement.stored,
    };
    addSolo(state, 'the fix for --judge', { kind: 'judge-fix' }, { feedback });
  } else {
    judge.verdict = judgement
      ? `The judge does not pass the whole branch: ${oneLine(result?.text ?? '', TEXT_LIMITS.preview)}`
      : 'The judge of the whole branch gave no verdict that could be read.';
  }
}

async function askPerson(state: Campaign, verdict: string): Promise<void> {
  const { course } = state;
  const reason = `${verdict} Approving accepts the branch in your name. Denying with a message has an agent act on it; without one it stops the campaign.`;
  course.request ??= { ...(await describeWork(state)), reason };
  const answer = await askCampaign(state, 'judge', course.request, 'allow');
  if (answer?.decision === 'allow') {
    const clearedBy = answer.by ?? 'a person';
    course.proof?.findings.push({ id: 'unjudged', kind: 'unjudged', path: '', summary: verdict, clearedBy });
    pass(state);
  } else if (answer?.message) {
    delete course.judge;
    followUp(state);
  } else if (answer) state.stopping = 'Stopped: the result was not accepted.';
}

function pass({ course }: Campaign): void {
  delete course.judge;
  course.stage = 'review';
}
