import { type Command, type Word, hasHarmlessAssignments } from './command.ts';

/** No argument makes these write a file or run another program. */
const ALWAYS = new Set(
  `: basename cat cd cmp column comm cut df diff dirname du echo egrep false fgrep grep head id jq ls md5sum
   nl od paste pwd readlink realpath rev seq sha1sum sha256sum shasum sleep stat tac tail tr true type uname
   wc which whoami`.split(/\s+/),
);

const GIT_READS = new Set(
  `blame cat-file check-ignore describe diff diff-tree grep log ls-files ls-tree merge-base rev-list rev-parse
   shortlog show show-ref status`.split(/\s+/),
);

/** Subcommands of git that only read when these are all that follows. */
const GIT_LISTS = new Map([
  ['branch', /^((-[arv]+|--(list|all|show-current))( |$))*$/],
  ['tag', /^(-l|--list)?$/],
  ['remote', /^(-v)?$/],
  ['stash', /^list$/],
]);

type Check = (args: string[]) => boolean;

function without(option: RegExp): Check {
  return (args) => !args.some((arg) => option.test(arg));
}

/** Long options are matched by their first letters, since programs accept them shortened. */
const DEPENDING_ON_ARGUMENTS = new Map<string, Check>(
  Object.entries({
    '[': without(/^-v$/),
    test: without(/^-v$/),
    printf: without(/^-v/),
    command: ([option]) => option === '-v' || option === '-V',
    date: (args) => args.every((arg) => /^(\+|-u$)/.test(arg)),
    file: without(/^(-\w*C|--c)/),
    find: without(/^-(delete|exec|ok|fprint|fls)/),
    rg: without(/^--(pre|hostname-bin)(=|$)/),
    sed: ([quiet, script = '', ...files]) =>
      quiet === '-n' && /^(\d+|\$)(,(\d+|\$))?p$/.test(script) && without(/^-/)(files),
    sort: without(/^(-\w*o|--(o|co))/),
    tree: without(/^-\w*[oR]/),
    uniq: (args) => args.every((arg) => /^-[cdiu]+$/.test(arg)),
    git: gitOnlyReads,
  } satisfies Record<string, Check>),
);

/** Whether the command certainly changes nothing; false if in doubt. Redirections are checked separately. */
export function isPlainlyReadOnly(command: Command): boolean {
  const [name, ...args] = command.words;
  if (!hasHarmlessAssignments(command)) return false;
  if (name === undefined || ALWAYS.has(name.value)) return true;
  const check = DEPENDING_ON_ARGUMENTS.get(name.value);
  return check !== undefined && args.every(hidesNoOption) && check(args.map(({ value }) => value));
}

/** `src/*.ts` can only become paths, while `*` or `$x` could become `--output=…`. */
function hidesNoOption({ literal, text }: Word): boolean {
  return literal || /^[\w./][\w./*?-]*$/.test(text);
}

function gitOnlyReads(args: string[]): boolean {
  let at = 0;
  while (args[at] === '-C' || args[at] === '--no-pager') at += args[at] === '-C' ? 2 : 1;
  const [subcommand = '', ...rest] = args.slice(at);
  if (GIT_READS.has(subcommand)) return without(/^(--(ou|op|ext)|-\w*O)/)(rest);
  return GIT_LISTS.get(subcommand)?.test(rest.join(' ')) ?? false;
}
