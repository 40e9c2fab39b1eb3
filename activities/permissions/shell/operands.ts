import { type Command, programOf } from './command.ts';

const SEARCHES = /^([ef]?grep|rg)$/;

/** By program, the options whose value is a message or a pattern. */
const TAKES_TEXT: [program: RegExp, option: RegExp][] = [
  [/^git$/, /^(-a?m|--message|--grep)$/],
  [/^find$/, /^-i?(name|path)$/],
  [SEARCHES, /^(-[eg]|--glob)$/],
  [/./, /^--exclude(-dir)?$/],
];

/** The arguments that may name a file to read. Searching for the word `secrets` does not read that folder. */
export function fileOperands(command: Command): string[] {
  const program = programOf(command);
  if (program === 'echo' || program === 'printf') return [];

  const args = command.words.slice(1).map(({ value }) => value);
  const startsWithPattern =
    SEARCHES.test(program) && !args.some((arg) => /^(-\w*[ef]|--(regexp|file))/.test(arg));
  const pattern = startsWithPattern ? args.findIndex((arg) => !arg.startsWith('-')) : -1;
  const textOptions = TAKES_TEXT.filter(([name]) => name.test(program)).map(([, option]) => option);

  return args.flatMap((arg, index) => {
    const [, attached, value = arg] = /^(?:(--?[\w-]+|if)=|@)(.*)$/s.exec(arg) ?? [];
    const option = attached ?? args[index - 1] ?? '';
    return index === pattern || textOptions.some((text) => text.test(option)) ? [] : [value];
  });
}
