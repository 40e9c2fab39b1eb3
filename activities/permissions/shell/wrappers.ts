import { type Command, type Word, programOf } from './command.ts';

interface Wrapper {
  /** Its options that take the next word as their value. */
  valued?: RegExp;
  /** How many words stand between its options and the command. */
  operands?: number;
  /** It does something of its own, so it must pass as well as the command that it runs. */
  acts?: boolean;
}

const WRAPPERS = new Map<string, Wrapper>(
  Object.entries({
    builtin: {},
    command: {},
    nohup: {},
    env: { valued: /^(-[uC]|--unset|--chdir)$/ },
    exec: { valued: /^-a$/ },
    nice: { valued: /^(-n|--adjustment)$/ },
    stdbuf: { valued: /^(-[ioe]|--input|--output|--error)$/ },
    timeout: { valued: /^(-[sk]|--signal|--kill-after)$/, operands: 1 },
    xargs: { valued: /^(-[adEILnPs]|--(arg-file|delimiter|max-(args|procs|chars)))$/ },
    doas: { valued: /^-[uC]$/, acts: true },
    flock: { valued: /^(-[wE]|--timeout)$/, operands: 1, acts: true },
    npx: { valued: /^(-p|--package)$/, acts: true },
    setsid: { acts: true },
    sudo: { valued: /^(-[A-Za-z]*[ugpCDRTU]|--(user|group|prompt|chdir))$/, acts: true },
    time: { valued: /^(-[fo]|--format|--output)$/, acts: true },
    watch: { valued: /^(-n|--interval)$/, acts: true },
  }),
);

const SHELLS = new Set(['sh', 'bash', 'dash', 'zsh', 'ksh']);
const FIND_ACTION = /^-(exec|ok)(dir)?$/;

export type Wrapped =
  | { kind: 'command'; assignments: string[]; words: Word[]; transparent: boolean }
  | { kind: 'script'; source: Word; transparent: boolean }
  /** The commands of `find -exec`, which a rule that allows `find` does not cover. */
  | { kind: 'actions'; actions: Word[][] }
  | { kind: 'unknown' };

/** What else a command runs, if it is of a kind that runs others. `input` is its here-document. */
export function unwrap(command: Command, input: Word | undefined): Wrapped | undefined {
  const program = programOf(command);
  const args = command.words.slice(1);
  // Trust a wrapper's name only if it is bare or in a system folder: `./env` could be a script that the agent
  // wrote.
  const genuine = /^(\/usr)?(\/bin\/)?[^/]+$/.test(command.words[0]?.value ?? '');

  if (SHELLS.has(program)) return shellScript(args, input, genuine);
  if (program === 'eval') return { kind: 'script', source: joined(args), transparent: genuine };
  if (program === 'trap') return args[0] && { kind: 'script', source: args[0], transparent: false };
  if (program === 'find') return { kind: 'actions', actions: findActions(args) };
  if (program === 'command' && /^-[vV]$/.test(args[0]?.value ?? '')) return undefined;

  const wrapper = WRAPPERS.get(program);
  if (!wrapper) return undefined;

  const start = afterOptions(args, wrapper.valued) + (wrapper.operands ?? 0);
  const own = args.slice(0, start);
  if (program === 'env' && own.some(({ value }) => /^(-\w*S|--s)/.test(value))) return { kind: 'unknown' };

  const rest = args.slice(start);
  const name = rest.findIndex(({ value }) => !/^\w+=/.test(value));
  if (name < 0) return undefined;
  return {
    kind: 'command',
    assignments: rest.slice(0, name).map(({ value }) => value),
    words: program === 'xargs' ? withInput(rest.slice(name)) : rest.slice(name),
    transparent: genuine && !wrapper.acts && own.every((word) => isUnderstood(word, wrapper)),
  };
}

/** `xargs` adds arguments, and with `-I` puts what it reads into any of them, even a shell's script. */
function withInput(words: Word[]): Word[] {
  const filled = words.map((word) => (word.value.startsWith('-') ? word : { ...word, literal: false }));
  return [...words.slice(0, 1), ...filled.slice(1), { text: '$@', value: '$@', literal: false }];
}

function afterOptions(args: Word[], valued: RegExp | undefined): number {
  let at = 0;
  for (let option = args[0]?.value; option?.startsWith('-'); option = args[at]?.value) {
    at += valued?.test(option) ? 2 : 1;
    if (option === '--') break;
  }
  return at;
}

/** An option that is not known here might take a value, which would then be mistaken for the command. */
function isUnderstood({ value, literal }: Word, { valued }: Wrapper): boolean {
  if (!literal) return false;
  return !value.startsWith('-') || /^(--|-[0r]|-[nP]\d+|-I\{\})$/.test(value) || valued?.test(value) === true;
}

function shellScript(args: Word[], input: Word | undefined, genuine: boolean): Wrapped | undefined {
  const start = afterOptions(args, /^(-[a-z]*o|-O|--rcfile|--init-file)$/);
  const options = args.slice(0, start).map(({ value }) => value);
  const hasCommand = options.some((option) => /^-[a-z]*c[a-z]*$/.test(option));
  const runsFile = !hasCommand && start < args.length && !options.includes('-s');
  if (runsFile || options.includes('--version')) return undefined;

  const source = hasCommand ? args[start] : input;
  const transparent = genuine && options.every((option) => /^(-[ceuxo]+|pipefail)$/.test(option));
  return source ? { kind: 'script', source, transparent } : { kind: 'unknown' };
}

function findActions(args: Word[]): Word[][] {
  const actions: Word[][] = [];
  let open: Word[] | undefined;
  for (const word of args) {
    if (!open && FIND_ACTION.test(word.value)) actions.push((open = []));
    else if (word.value === ';' || word.value === '+') open = undefined;
    else open?.push(word);
  }
  return actions;
}

function joined(words: Word[]): Word {
  const value = words.map((word) => word.value).join(' ');
  return { text: value, value, literal: words.every(({ literal }) => literal) };
}
