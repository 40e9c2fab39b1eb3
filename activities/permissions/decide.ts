import type { Access } from './access.ts';
import { decideCommand } from './decide-command.ts';
import { decideRead, decideWrite } from './decide-file.ts';
import { type Decision, allow, askUnlessPlanning, permission, restriction, strictest } from './decision.ts';
import type { Policy } from './policy.ts';
import { parseRule, ruleProblem } from './rule.ts';
import { wildcard } from './wildcards.ts';

/** Whether a tool call may run. Its paths must have been through `resolvePath`. */
export function decide(access: Access[], policy: Policy): Decision {
  return strictest(access.map((one) => decideOne(one, policy)));
}

/** Whether a resolved path may be read without asking. Cheap enough to call for every file in a tree. */
export function mayRead(path: string, policy: Policy): boolean {
  return decideRead(path, policy).verdict === 'allow';
}

function decideOne(access: Access, policy: Policy): Decision {
  switch (access.kind) {
    case 'read':
      return decideRead(access.path, policy);
    case 'write':
      return decideWrite(access.path, policy);
    case 'command':
      return decideCommand(access.command, access.unsandboxed, policy);
    case 'host':
      return decideHost(access.host.toLowerCase().replace(/\.?(:\d+)?$/, ''), policy);
    case 'external':
      return decideTool(access.tool, policy);
  }
}

function decideHost(host: string, policy: Policy): Decision {
  const grant = host.includes('*') ? undefined : `fetch(${host})`;
  const listed = policy.allowHosts.some((pattern) => wildcard(pattern.toLowerCase())(host));
  return (
    restriction('fetch', host, grant, policy) ??
    permission(['fetch'], [host], policy) ??
    (listed
      ? allow(`${host} is in sandbox.allowHosts.`)
      : askUnlessPlanning(`${host} is not among the allowed hosts.`, grant, policy))
  );
}

function decideTool(tool: string, policy: Policy): Decision {
  // Offer to remember the name only if, parsed as a rule, it matches just this tool. `Bash` or `a*` would grant
  // far more.
  const namesItself = !ruleProblem(tool) && parseRule(tool).kind === 'tool' && !tool.includes('*');
  const grant = namesItself ? tool : undefined;
  return (
    restriction('tool', tool, grant, policy) ??
    permission(['tool'], [tool], policy) ??
    askUnlessPlanning(`Belay cannot see what ${tool} does.`, grant, policy)
  );
}
