export interface Word {
  /** As it was written. */
  text: string;
  /** Without its quotes. Expansions stay as they were written. */
  value: string;
  /** Whether the program gets exactly `value`. */
  literal: boolean;
}

/** One program that a command line would run. */
export interface Command {
  /** The `NAME=value` words before it. */
  assignments: string[];
  words: Word[];
  /** The command, such as `sudo` or `bash -c`, that runs this one. */
  wrapper?: Command;
  /** It does nothing but run other commands, which are listed too. */
  transparent?: boolean;
  /** What it runs is known only when it runs. */
  opaque?: boolean;
}

/** Variables that cannot change which code a program loads. Lower case is the script's own. */
const HARMLESS_VARIABLE =
  /^(CI|DEBUG|NODE_ENV|NO_COLOR|FORCE_COLOR|TERM|TZ|LANG|LC_\w+|IFS|RUST_BACKTRACE|RUST_LOG|PYTHONUNBUFFERED|(?!npm_|\w*_proxy)[a-z][a-z\d_]*)\+?=/;

/** How many of a command's first words may be options that stand before its subcommand. */
const MAX_LEADING_OPTIONS = 16;

export function hasHarmlessAssignments({ assignments }: Command): boolean {
  return assignments.every((assignment) => HARMLESS_VARIABLE.test(assignment));
}

/** The program's name, without its folder. */
export function programOf({ words }: Command): string {
  return words[0]?.value.split('/').at(-1) ?? '';
}

export function written({ assignments, words }: Command): string {
  return [...assignments, ...words.map(({ text }) => text)].join(' ');
}

/** The spellings that an `allow` rule may match: those that surely do what the command does. */
export function exactSpellings(command: Command): string[] {
  if (!hasHarmlessAssignments(command)) return [written(command)];
  const unquoted = command.words.map(({ text, value }) => (/\s/.test(value) ? text : value));
  return [written(command), written({ ...command, assignments: [] }), unquoted.join(' ')];
}

/** The spellings that `ask` and `deny` rules see: `CI=1 /usr/bin/git -C . commit` is also `git commit`. */
export function looseSpellings(command: Command): string[] {
  const [path = '', ...args] = command.words.map(({ value }) => value);
  const program = programOf(command).toLowerCase();
  const spellings = [written(command), written({ ...command, assignments: [] }), [path, ...args].join(' ')];

  for (let skipped = 0; skipped <= Math.min(args.length, MAX_LEADING_OPTIONS); skipped++) {
    spellings.push([program, ...args.slice(skipped)].join(' '));
    const isOptionOrItsValue = args[skipped]?.startsWith('-') || args[skipped - 1]?.startsWith('-');
    if (!isOptionOrItsValue) break;
  }
  return [...new Set(spellings.map((spelling) => spelling.replace(/\s+/g, ' ')))];
}
