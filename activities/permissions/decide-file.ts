import { join } from 'node:path';
import { type Decision, allow, askUnlessPlanning, deny, permission, restriction } from './decision.ts';
import { escapeGlob, foldCase } from './globs.ts';
import { below, isInside } from './paths.ts';
import type { Policy } from './policy.ts';
import { matching, rulebook } from './rulebook.ts';

/** These hold the environments of other programs, the worker with its keys among them. */
const PROCESS_SECRETS = /^\/proc\/.+\/(environ|mem)$/;

const CHECKOUT_CONTROLS = /(^|\/)\.(git|belay)(\/|$)/;

export function decideRead(path: string, policy: Policy): Decision {
  return (
    belayState(path, policy) ??
    readRestriction(path, policy) ??
    permission(['read'], [path], policy) ??
    (policy.readable.some((folder) => isInside(folder, path)) ? undefined : wrongTree(path, policy)) ??
    allow('Reading needs no approval.')
  );
}

export function decideWrite(path: string, policy: Policy): Decision {
  return (
    writeBoundary(path, policy) ??
    editRestriction(path, policy) ??
    permission(['edit'], [path], policy) ??
    (policy.mode === 'auto'
      ? allow('Auto mode allows edits in the workspace.')
      : askUnlessPlanning('It changes a file.', pathGrant('edit', path, policy), policy))
  );
}

/** What stands against reading `path`, whether by a tool or by a command. */
export function readRestriction(path: string, policy: Policy): Decision | undefined {
  return offLimits(path, policy) ?? restriction('read', path, pathGrant('read', path, policy), policy);
}

export function editRestriction(path: string, policy: Policy): Decision | undefined {
  return restriction('edit', path, pathGrant('edit', path, policy), policy);
}

/** Whether `--protect` covers a resolved path. */
export function isProtected(path: string, policy: Policy): boolean {
  return rulebook(policy).protect.some((glob) => glob.matches(path));
}

/** The limits on writing that no rule or mode lifts. */
function writeBoundary(path: string, policy: Policy): Decision | undefined {
  const name = below(policy.root, path);
  if (name === undefined) {
    return wrongTree(path, policy) ?? deny(`${path} is outside the workspace, ${policy.root}.`);
  }
  if (policy.inPlace && CHECKOUT_CONTROLS.test(foldCase(name))) {
    return deny(`${name} is write-protected: .git and .belay belong to the user's own checkout.`);
  }
  if (isProtected(path, policy)) return deny(`${name} is protected. Do the task without changing it.`);

  // An edit's errors and diff would show what the file holds.
  const [hiding] = matching(rulebook(policy).deny, ['read'], [path]);
  if (hiding) return deny(`The rule ${hiding.text} denies reading ${name}, so it cannot be changed either.`);
  return belayState(path, policy) ?? offLimits(path, policy);
}

function offLimits(path: string, policy: Policy): Decision | undefined {
  if (PROCESS_SECRETS.test(path)) return deny(`${path} may hold another program's secrets.`);
  const glob = rulebook(policy).unreadable.find((one) => one.matches(path));
  return glob && deny(`${path} is unreadable: ${glob.text} holds credentials or is in sandbox.denyRead.`);
}

/** Left to the sandbox for commands: any argument that starts with `../` would look like such a path. */
function belayState(path: string, { belayHome, root, readable }: Policy): Decision | undefined {
  if (!isInside(foldCase(belayHome), foldCase(path))) return undefined;
  // A checkout that has Belay's home in it does not open that home.
  const isOpen = [root, ...readable].some((folder) => below(belayHome, folder) && isInside(folder, path));
  return isOpen ? undefined : deny(`${path} is Belay's own state, or another session's.`);
}

function wrongTree(path: string, { root, checkout }: Policy): Decision | undefined {
  const name = isInside(root, path) ? undefined : below(checkout, path);
  if (name === undefined) return undefined;
  return deny(`${path} is in the user's checkout. Use the workspace's copy: ${join(root, name)}`);
}

/** Relative where it can be, so that it holds in the workspaces of the session's children too. */
function pathGrant(kind: 'read' | 'edit', path: string, { root }: Policy): string | undefined {
  // A rule's pattern is trimmed, and would then name another file.
  if (path !== path.trim()) return undefined;
  const name = below(root, path);
  return `${kind}(${escapeGlob(name === undefined ? path : `./${name}`)})`;
}
