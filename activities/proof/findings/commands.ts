// Follows a command through package scripts, make and shell scripts, to all that says what it does.

import { parse } from 'jsonc-parser';
import { posix } from 'node:path';
import type { Facts } from './facts.ts';

const RUNS_A_FILE = /^(sh|bash|zsh|source|node|tsx|ts-node|deno|bun|python[\d.]*|ruby|perl|php|java)$/;
const RUNS_A_SCRIPT = /^(npm|pnpm|yarn|bun|turbo|nx|lerna|run-[sp]|npm-run-all2?|concurrently)$/;
const NAMES_A_FILE =
  /^(-[rcfp]|--(require|import|loader|config|file|project|(test-)?reporter|setupFiles\w*))$/;
/** Their flags name what is checked, not what checks. */
const PLAIN_TOOL = /^(!|if|grep|test|\[+|rm|cp|mkdir|cmp|diff|wc)$/;
const LEADS_A_COMMAND = /^([A-Z_]+|\d+|exec|env|time|then|else|do|cross-env|timeout|[{-].*)$/;
const INSTALL_SCRIPTS = ['install', 'prepare'];
const BUILD_FILES = new Map([
  ['make', ['Makefile', 'makefile', 'GNUmakefile']],
  ['just', ['justfile', 'Justfile']],
  ['task', ['Taskfile.yml', 'Taskfile.yaml']],
  ['rake', ['Rakefile']],
]);

export interface Reach {
  /** The files that are run or loaded, whether or not they exist. */
  files: Set<string>;
  /** The names of the package scripts that may be run, in any package. */
  scripts: Set<string>;
}

export function reachOf({
  commands,
  folder,
  scripts: texts,
}: Pick<Facts, 'commands' | 'folder' | 'scripts'>): Reach {
  const reach: Reach = { files: new Set(), scripts: new Set() };
  const manifests = [...texts].filter(([path]) => posix.basename(path) === 'package.json');
  const packages = manifests.map(([path, text]) => ({ at: posix.dirname(path), scripts: scriptsIn(text) }));
  const known = new Set(packages.flatMap(({ scripts }) => [...scripts.keys()]));

  function addFile(word: string, at: string): void {
    const path = posix.join(at, word.replace(/^\$\{?\w+\}?\//, ''));
    if (reach.files.has(path)) return;
    for (const ending of ['', '.js', '.cjs', '.ts']) reach.files.add(path + ending);
    if (!path.endsWith('.json')) follow(texts.get(path) ?? '', at);
  }

  function addScript(name: string): void {
    if (reach.scripts.has(name)) return;
    for (const hook of [name, `pre${name}`, `post${name}`]) {
      reach.scripts.add(hook);
      for (const { at, scripts } of packages) follow(scripts.get(hook) ?? '', at);
    }
  }

  function follow(text: string, start: string): void {
    let at = start;
    for (const command of text.replace(/(^|\s)#.*/g, '').split(/[\n;&|()`]+/)) {
      const words = command.match(/[^\s"'=@]+/g) ?? [];
      if (words[0] === 'cd' && !words[1]?.includes('$')) at = posix.join(at, words[1] ?? '');
      for (const file of filesRunBy(words)) addFile(file, at);
      const manager = words.findIndex((word) => RUNS_A_SCRIPT.test(word));
      if (manager >= 0) scriptsNamed(words.slice(manager + 1), known).forEach(addScript);
    }
  }

  for (const command of commands) follow(command, folder);
  if (commands.length > 0) INSTALL_SCRIPTS.forEach(addScript);
  return reach;
}

export function scriptsIn(manifest: string): Map<string, string> {
  const { scripts } = Object(parse(manifest)) as { scripts?: unknown };
  return new Map(Object.entries(Object(scripts) as object).map(([name, text]) => [name, String(text)]));
}

function filesRunBy(words: string[]): string[] {
  if (PLAIN_TOOL.test(words[0] ?? '')) return words.slice(1, 2).filter((word) => word.startsWith('./'));
  return words.flatMap((word, index) => {
    const [program, rest] = [posix.basename(word), words.slice(index + 1)];
    const [next = '', operand] = [
      rest[0],
      rest.find((other, at) => !other.startsWith('-') && !NAMES_A_FILE.test(rest[at - 1] ?? '')),
    ];
    if (program.startsWith('python') && next === '-m') return `${rest[1]?.replaceAll('.', '/')}.py`;
    if (RUNS_A_FILE.test(program)) return operand && !rest.includes('--check') ? operand : [];
    if (NAMES_A_FILE.test(word) || (index === 0 && word === '.')) return next;
    return word.includes('/') && words.slice(0, index).every((other) => LEADS_A_COMMAND.test(other))
      ? word
      : (BUILD_FILES.get(program) ?? []);
  });
}

function scriptsNamed(words: string[], known: Set<string>): string[] {
  return words.flatMap((word) => {
    const name = word === 't' ? 'test' : word.replace(/^(npm|pnpm|yarn):/, '');
    return name.includes('*')
      ? [...known].filter((script) => script.startsWith(name.split('*')[0] ?? ''))
      : name;
  });
}
