import type { Profile } from '../protocol/session.ts';
import { TEXT_LIMITS } from '../protocol/status.ts';
import { clip } from '../protocol/text.ts';
import { activity } from '../scheduling/perform.ts';
import { emit, end, newControl, type Control } from '../state/control.ts';
import { newFollowing } from '../state/following.ts';

// Belay's client freezes the spec before it starts a workflow. For one that Temporal started, a worker does.

export function unopenedControl(input: unknown): Control {
  return { ...newControl(unopenedProfile(input)), fromOutside: true };
}

/** Stands in until the input, which may be anything, has been checked. */
function unopenedProfile(input: unknown): Profile {
  const { task, repo } = Object(input) as Record<string, unknown>;
  return {
    spec: '',
    task: typeof task === 'string' ? clip(task, TEXT_LIMITS.task) : '',
    repo: typeof repo === 'string' ? clip(repo, TEXT_LIMITS.task) : '',
    branch: '',
    workspace: '',
    model: '',
    priced: true,
    mode: 'auto',
    budget: {},
    verifyRetries: 0,
    guard: 'ask',
    judge: false,
    review: false,
    kind: 'root',
    historyLimit: Number.MAX_SAFE_INTEGER,
  };
}

/** Returns whether the input was good. If not, the workflow is set to fail. */
export async function openProfile(
  control: Control,
  type: 'session' | 'campaign',
  input: unknown,
): Promise<boolean> {
  const opened = await activity('open', 'read the configuration', { id: control.ref.id, type, input });
  if (opened.kind === 'declined') {
    end(control, 'failed', opened.reason);
    return false;
  }
  const { profile } = opened;
  control.profile = profile;
  control.ref.spec = profile.spec;
  control.following ??= profile.pr && newFollowing(profile.pr);
  control.budget = { ...profile.budget, ...control.budget };
  emit(control, { type: 'started', task: profile.task });
  return true;
}
