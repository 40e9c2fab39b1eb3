import { condition } from '@temporalio/workflow';
import { PARENT_GONE, type Directive, type News } from '../protocol/children.ts';
import { TEXT_LIMITS } from '../protocol/status.ts';
import { clip } from '../protocol/text.ts';
import { isFlushed } from '../reports/outbox.ts';
import { stateOf } from '../reports/status.ts';
import { shareGrants } from '../requests/grants.ts';
import { openRequests } from '../requests/requests.ts';
import type { Control } from '../state/control.ts';
import { isFollowing, lacksLinks } from '../state/following.ts';
import { signal } from './children.ts';

/** How much work a child does before it reports its spend, when it has nothing else to tell. */
const NEWS_EVERY_MS = 5000;

/** Takes in the parent's `directive` signal. */
export function applyDirective(control: Control, directive: Directive): void {
  if (!control.parent) return;
  control.parent.directive = directive;
  shareGrants(control, directive.grants);
  if (control.following && lacksLinks(control)) control.following.nextAt = 0;
  if (directive.stopping) control.stopping ??= 'Stopped by its parent.';
}

export function parentKnowsAll(control: Control): boolean {
  return !control.parent || control.parent.told === headline(control);
}

/** Runs beside the loop, keeping the parent up to date. */
export async function informParent(control: Control): Promise<void> {
  const { parent } = control;
  while (parent) {
    // The parent may read the last step as soon as it hears of the ending, so the store must have it.
    await condition(() => !parentKnowsAll(control) && (!control.ended || isFlushed(control)));
    const told = headline(control);
    if (!(await signal(parent.id, 'news', news(control)))) control.stopping ??= PARENT_GONE;
    parent.told = told;
  }
}

function headline(control: Control): string {
  const { starved, grants, activeMs, parent } = control;
  const requests = openRequests(control).map(({ id }) => id);
  const progress = Math.floor(activeMs / NEWS_EVERY_MS);
  return JSON.stringify([
    stateOf(control),
    requests,
    starved && parent?.directive.shared,
    grants.length,
    control.vacancy,
    progress,
    parent?.directive.restoredAt,
    ...(control.following ? [isFollowing(control), control.following.pull] : []),
  ]);
}

function news(control: Control): News {
  const { ref, counters, spending, activeMs, grants, ending, ended } = control;
  return {
    id: ref.id,
    revision: ++counters.revision,
    state: stateOf(control),
    requests: openRequests(control),
    starved: control.starved,
    shared: spending.shared,
    activeMs,
    grants,
    vacated: control.vacancy !== undefined,
    wantsSlot: control.vacancy === 'waiting for a slot',
    pullRequest: control.following?.pull,
    following: isFollowing(control) || undefined,
    result:
      ending && ended
        ? { text: clip(ending.result, TEXT_LIMITS.preview), stored: ending.stored, files: ending.files }
        : undefined,
  };
}
