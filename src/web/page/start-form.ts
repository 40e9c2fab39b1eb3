// The form of the New page as plain data: what is wrong with it, and what it asks the server for.
import type { Mode } from '../../../workflows/protocol/options.ts';
import type { FieldName } from '../labels.ts';
import type { CampaignBody, ListingBody, SessionBody } from '../routes/start.ts';

export const BLANK_FORM = {
  kind: 'session' as 'session' | 'campaign',
  source: 'each' as 'each' | 'eachFrom' | 'planner',
  task: '',
  repo: '',
  each: '',
  eachFrom: '',
  script: '',
  verify: '',
  verifyUnit: '',
  mode: '',
  usd: '',
  parallel: '',
  canary: '',
  review: false,
  pr: false,
};
export type StartForm = typeof BLANK_FORM;

/** Each with its words. */
export const MODES: [Mode, string][] = [
  ['auto', 'auto: works by itself'],
  ['ask', 'ask: before each change'],
  ['plan', 'plan: proposes first'],
];

export type TextName = keyof StartForm & FieldName;

/** In the order of the page. What only the server can know, such as whether a path is a repository, is left to it. */
export function findProblems(form: StartForm): Partial<Record<TextName, string>> {
  const isCampaign = form.kind === 'campaign';
  const lacks = (name: TextName): boolean => form[name].trim() === '';
  const breaks = (name: TextName, rule: (value: number) => boolean): boolean =>
    !lacks(name) && !rule(Number(form[name]));
  const problems = {
    task: lacks('task') && 'Say what Belay should do.',
    repo: lacks('repo') && 'Give the path of a git checkout, such as ~/code/shop.',
    each: isCampaign && form.source === 'each' && lacks('each') && 'Give a glob, such as src/**/*.js.',
    eachFrom:
      isCampaign &&
      form.source === 'eachFrom' &&
      lacks('eachFrom') &&
      'Give a command that prints one unit a line.',
    usd:
      breaks('usd', (usd) => Number.isFinite(usd) && usd > 0) && 'Give an amount above 0, such as 5 or 2.50.',
    parallel: isCampaign && breaks('parallel', (count) => isCount(count, 1)) && wantCount(1),
    canary: isCampaign && breaks('canary', (count) => isCount(count, 0)) && wantCount(0),
  };
  return Object.fromEntries(Object.entries(problems).filter(([, problem]) => problem));
}

export function isCount(value: number, least: number): boolean {
  return Number.isInteger(value) && value >= least;
}

export function wantCount(least: number): string {
  return `Give a whole number, ${least} or more.`;
}

/** What is left blank comes from the configuration. */
export function toSessionBody(form: StartForm): SessionBody {
  const usd = numberOf(form.usd);
  return {
    task: form.task.trim(),
    repo: form.repo,
    verify: textOf(form.verify),
    mode: modeOf(form),
    review: form.review || undefined,
    pr: form.pr || undefined,
    budget: usd === undefined ? undefined : { usd },
  };
}

export function toCampaignBody(form: StartForm): CampaignBody {
  return {
    ...toSessionBody(form),
    ...toListingBody(form),
    script: form.source === 'planner' ? undefined : textOf(form.script),
    verifyUnit: textOf(form.verifyUnit),
    parallel: numberOf(form.parallel),
    canary: numberOf(form.canary),
  };
}

/** Undefined while there is nothing to list. */
export function toListingBody(form: StartForm): ListingBody | undefined {
  const place = { repo: form.repo, mode: modeOf(form) };
  const each = form.each.split('\n').flatMap((glob) => textOf(glob) ?? []);
  const eachFrom = textOf(form.eachFrom);
  if (form.source === 'each' && each.length > 0) return { ...place, each };
  return form.source === 'eachFrom' && eachFrom ? { ...place, eachFrom } : undefined;
}

/** A campaign has no plan mode, but the form may hold it from when it was a session's. */
export function modeOf({ kind, mode }: StartForm): Mode | undefined {
  return mode === '' || (kind === 'campaign' && mode === 'plan') ? undefined : (mode as Mode);
}

function textOf(text: string): string | undefined {
  return text.trim() || undefined;
}

function numberOf(text: string): number | undefined {
  return text.trim() ? Number(text) : undefined;
}
