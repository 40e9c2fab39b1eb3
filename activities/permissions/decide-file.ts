import { join } from 'node:path';
import { ALL_EDITS } from '../../workflows/protocol/choices.ts';
import { isHiddenInHome } from '../toolchains/home.ts';
import { allow, askUnlessPlanning, deny, permission, restriction, type Decision } from './decision.ts';
import { escapeGlob, foldCase } from './globs.ts';
import { below, isInside } from './paths.ts';
import type { Policy } from './policy.ts';
import { matching, rulebook } from './rulebook.ts';

/** These hold the environments of other programs, the worker with its keys among them. */
const PROCESS_SECRETS = /^\/proc\/.+\/(environ|mem)$/;

const CHECKOUT_CONTROLS = /(^|\/)\.(git|belay)(\/|$)/;

export function decideRead(path: string, policy: Policy): Decision {
  return (
    denyBelayState(path, policy) ??
    readRestriction(path, policy) ??
    permission(['read'], [path], policy) ??
    (policy.readable.some((folder) => isInside(folder, path)) ? undefined : denyUserCheckout(path, policy)) ??
    denyHiddenInHome(path, policy) ??
    allow('Reading needs no approval.')
  );
}

export function decideWrite(path: string, policy: Policy): Decision {
  return (
    denyUnwritable(path, policy) ??
    editRestriction(path, policy) ??
    permission(['edit'], [path], policy) ??
    decideWriteByMode(path, policy)
  );
}

function decideWriteByMode(path: string, policy: Policy): Decision {
  const { mode, remembered } = policy;
  if (mode === 'auto') return allow('Auto mode allows edits in the workspace.');
  if (mode === 'ask' && remembered.includes(ALL_EDITS))
    return allow('All edits were allowed for this session.');
  const decision = askUnlessPlanning('It changes a file.', pathGrant('edit', path, policy), policy);
  return { ...decision, offersAllEdits: decision.verdict === 'ask' || undefined };
}

/** The denial or question, if any, that applies to reading `path` by a tool or a command. */
export function readRestriction(path: string, policy: Policy): Decision | undefined {
  return denyUnreadable(path, policy) ?? restriction('read', path, pathGrant('read', path, policy), policy);
}

export function editRestriction(path: string, policy: Policy): Decision | undefined {
  return restriction('edit', path, pathGrant('edit', path, policy), policy);
}

/** Whether `--protect` covers a resolved path. */
export function isProtected(path: string, policy: Policy): boolean {
  return rulebook(policy).protect.some((glob) => glob.matches(path));
}

/** The limits on writing that no rule or mode lifts. */
function denyUnwritable(path: string, policy: Policy): Decision | undefined {
  const name = below(policy.root, path);
  if (name === undefined) {
    return denyUserCheckout(path, policy) ?? deny(`${path} is outside the workspace, ${policy.root}.`);
  }
  if (policy.inPlace && CHECKOUT_CONTROLS.test(foldCase(name))) {
    return deny(`${name} is write-protected: .git and .belay belong to the user's own checkout.`);
  }
  if (isProtected(path, policy)) return deny(`${name} is protected. Do the task without changing it.`);

  // An edit's errors and diff would show what the file holds.
  const [hiding] = matching(rulebook(policy).deny, ['read'], [path]);
  if (hiding) return deny(`The rule ${hiding.text} denies reading ${name}, so it cannot be changed either.`);
  return denyBelayState(path, policy) ?? denyUnreadable(path, policy);
}

function denyUnreadable(path: string, policy: Policy): Decision | undefined {
  if (PROCESS_SECRETS.test(path)) return deny(`${path} may hold another program's secrets.`);
  const glob = rulebook(policy).unreadable.find((one) => one.matches(path));
  return glob && deny(`${path} is unreadable: ${glob.text} holds credentials or is in sandbox.denyRead.`);
}

/**
 * Denies paths in Belay's home. Commands skip this check and rely on the sandbox, since any argument that starts
 * with `../` would look like such a path.
 */
function denyBelayState(path: string, { belayHome, root, readable }: Policy): Decision | undefined {
  if (!isInside(foldCase(belayHome), foldCase(path))) return undefined;
  // Only a folder inside Belay's home is an exception. A checkout that contains the home must not expose it.
  const isOpen = [root, ...readable].some((folder) => below(belayHome, folder) && isInside(folder, path));
  return isOpen ? undefined : deny(`${path} is Belay's own state, or another session's.`);
}

function denyHiddenInHome(
  path: string,
  { userHome, root, readable, openInHome }: Policy,
): Decision | undefined {
  if (!isHiddenInHome(foldCase(userHome), foldCase(path))) return undefined;
  if ([root, ...readable, ...openInHome].some((folder) => isInside(folder, path))) return undefined;
  return deny(
    `${path} is hidden in the user's home, and may hold credentials. The user can open it with sandbox.allowRead.`,
  );
}

function denyUserCheckout(path: string, { root, checkout }: Policy): Decision | undefined {
  const name = isInside(root, path) ? undefined : below(checkout, path);
  if (name === undefined) return undefined;
  return deny(`${path} is in the user's checkout. Use the workspace's copy: ${join(root, name)}`);
}

/**
 * The rule that `--remember` would grant for `path`. It is relative where possible, so that it also holds in
 * children's workspaces.
 */
function pathGrant(kind: 'read' | 'edit', path: string, { root }: Policy): string | undefined {
  // A rule's pattern is trimmed, and would then name another file.
  if (path !== path.trim()) return undefined;
  const name = below(root, path);
  return `${kind}(${escapeGlob(name === undefined ? path : `./${name}`)})`;
}
