import { oneLine } from '../../workflows/protocol/text.ts';
import { editRestriction, readRestriction } from './decide-file.ts';
import { type Decision, allow, ask, askUnlessPlanning, deny, permission, strictest } from './decision.ts';
import { isInside } from './paths.ts';
import type { Policy } from './policy.ts';
import type { RuleKind } from './rule.ts';
import { matching, rulebook } from './rulebook.ts';
import {
  type Command,
  exactSpellings,
  hasHarmlessAssignments,
  looseSpellings,
  written,
} from './shell/command.ts';
import { type CommandLine, parseCommandLine } from './shell/parse.ts';
import { isPlainlyReadOnly } from './shell/read-only.ts';
import { escapeWildcards } from './wildcards.ts';

/** Matches a program and its subcommand, such as `npm test`, where `--remember` may allow any arguments after them. */
const SUBCOMMAND =
  /^((npm|pnpm|yarn|bun) (run [a-z][\w:.-]*|test|install|ci)|(cargo|go|dotnet) (build|check|clippy|fmt|test|vet)|git (add|commit|fetch|merge|mv|switch)|make [a-z][\w-]*|pytest|tsc|eslint|prettier)(?= |$)/;

const NO_SANDBOX =
  'The sandbox cannot start here, so commands need approval; `belay doctor` says how to get it.';

interface Call {
  policy: Policy;
  /** The sandbox is on, and the model asked to run outside it. */
  escapes: boolean;
  /** The command would run with no sandbox, and the user has not chosen that with `--sandbox off`. */
  exposed: boolean;
  /** The kinds of `ask` and `deny` rule that apply. */
  restrictedBy: RuleKind[];
  /** The kinds of `allow` rule that apply. */
  permittedBy: RuleKind[];
  /** The pattern that matches this very line and no other, and the rule that allows it. */
  linePattern: string;
  lineGrant: string;
}

export function decideCommand(source: string, unsandboxed: boolean, policy: Policy): Decision {
  const escapes = unsandboxed && policy.sandbox === 'on';
  const exposed = escapes || policy.sandbox === 'unavailable';
  const restrictedBy: RuleKind[] = exposed ? ['bash', 'unsandboxed'] : ['bash'];
  const linePattern = escapeWildcards(source.trim());
  const call: Call = {
    policy,
    escapes,
    exposed,
    restrictedBy,
    permittedBy: escapes ? ['unsandboxed'] : restrictedBy,
    linePattern,
    lineGrant: `${exposed ? 'unsandboxed' : 'bash'}(${linePattern})`,
  };
  const line = parseCommandLine(source, policy.root, policy.userHome);

  const restrictions = [
    ...line.commands.map((command) => commandRestriction(command, call)),
    ...[...new Set(line.reads)].map((path) => readRestriction(path, policy)),
    ...line.writes.map((path) => (path === undefined ? undefined : editRestriction(path, policy))),
    line.problem === undefined ? undefined : decideUnparsed(source, line.problem, call),
  ];
  return strictest([...restrictions.filter((one) => one !== undefined), ...decideParts(line, call)]);
}

function decideUnparsed(
  source: string,
  problem: string,
  { policy, restrictedBy, lineGrant }: Call,
): Decision {
  const [denying] = matching(rulebook(policy).deny, restrictedBy, [source.trim()]);
  if (denying) return deny(`The rule ${denying.text} denies it.`);
  return askUnlessPlanning(`The command cannot be checked: ${oneLine(problem, 200)}.`, lineGrant, policy);
}

function commandRestriction(command: Command, call: Call): Decision | undefined {
  const { policy, restrictedBy, lineGrant } = call;
  const book = rulebook(policy);
  const spellings = looseSpellings(command);

  const [denying] = matching(book.deny, restrictedBy, spellings);
  if (denying) return deny(`The rule ${denying.text} denies ${quote(command)}.`);

  if (command.opaque && [...book.deny, ...book.ask].some(({ kind }) => restrictedBy.includes(kind))) {
    const reason = `What ${quote(command)} runs cannot be checked against the rules.`;
    return askUnlessPlanning(reason, lineGrant, policy);
  }

  const asking = matching(book.ask, restrictedBy, spellings);
  if (!asking[0]) return undefined;
  // Having remembered `git commit *` must not answer a rule about `git commit --amend *`.
  const family = subcommandPattern(command, call);
  const grant = family && asking.every((rule) => rule.matches(family)) ? `bash(${family})` : lineGrant;
  return askUnlessPlanning(`The rule ${asking[0].text} asks first.`, grant, policy);
}

/** What the `allow` rules and the mode say of each part of the line. */
function decideParts(line: CommandLine, call: Call): Decision[] {
  const { policy, exposed, permittedBy, linePattern, lineGrant } = call;
  const coversLine = rulebook(policy).allow.find(
    ({ kind, pattern = '*' }) => permittedBy.includes(kind) && (pattern === '*' || pattern === linePattern),
  );
  if (coversLine) return [allow(`The rule ${coversLine.text} allows it.`)];
  if (!exposed && policy.mode === 'auto') return [allow('Auto mode allows commands.')];
  if (!exposed && policy.mode === 'plan' && policy.sandbox === 'on') {
    return [allow('It runs with the workspace read-only.')];
  }

  // A rule that allows a wrapper allows what it runs. Wrappers are listed before their commands.
  const byRules = new Map<Command | undefined, Decision | undefined>();
  const decisions: Decision[] = [];
  for (const command of line.commands) {
    const byRule = byRules.get(command.wrapper) ?? permission(permittedBy, exactSpellings(command), policy);
    byRules.set(command, byRule);
    if (command.transparent && hasHarmlessAssignments(command)) continue;
    decisions.push(byRule ?? decideByMode(command, call));
  }
  for (const path of line.writes) {
    // A symlink could lead the write anywhere, so a rule on paths is enough only inside the sandbox.
    const contained =
      path !== undefined && policy.sandbox === 'on' && !exposed && isInside(policy.root, path);
    const byRule = contained ? permission(['edit'], [path], policy) : undefined;
    decisions.push(byRule ?? requireApproval('It redirects output to a file.', lineGrant, call));
  }
  if (line.evaluates)
    decisions.push(requireApproval('It evaluates the contents of a variable.', lineGrant, call));
  return exposed && decisions.length === 0
    ? [requireApproval('It names no command.', lineGrant, call)]
    : decisions;
}

function decideByMode(command: Command, call: Call): Decision {
  const { policy, exposed, escapes, lineGrant } = call;
  if (isPlainlyReadOnly(command)) {
    if (!exposed) return allow('It only reads.');
    // Ask even in plan mode, or a machine with no sandbox could run no command at all while planning.
    if (!escapes) return ask(NO_SANDBOX, lineGrant, policy);
  }
  const family = subcommandPattern(command, call);
  return requireApproval(
    `${quote(command)} is not plainly read-only.`,
    family ? `bash(${family})` : lineGrant,
    call,
  );
}

function requireApproval(reason: string, grant: string, { policy, escapes, exposed }: Call): Decision {
  const cause = escapes ? 'It would run outside the sandbox.' : exposed ? NO_SANDBOX : reason;
  return askUnlessPlanning(cause, grant, policy);
}

/** A pattern such as `npm test *` for commands of the same narrow kind. Outside the sandbox there is none. */
function subcommandPattern(command: Command, { exposed }: Call): string | undefined {
  if (exposed || !hasHarmlessAssignments(command)) return undefined;
  const stem = SUBCOMMAND.exec(written({ ...command, assignments: [] }))?.[0];
  return stem && `${stem} *`;
}

function quote(command: Command): string {
  return `\`${oneLine(written(command), 80)}\``;
}
