import type { PullRequest } from '../protocol/status.ts';
import { emit, type Control } from '../state/control.ts';

export function isSamePull(earlier: PullRequest | undefined, later: PullRequest): boolean {
  return earlier?.number === later.number && earlier.state === later.state && earlier.checks === later.checks;
}

export function logPull(control: Control, earlier: PullRequest | undefined, later: PullRequest): void {
  const isUpdate = earlier?.number === later.number && later.state === 'open' && later.checks === 'pending';
  emit(control, { type: 'pull-request', pullRequest: later, isUpdate: isUpdate || undefined });
}
