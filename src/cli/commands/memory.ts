import type { Command } from 'commander';
import { type Fact, type Memory, learn, newestFirst } from '../../../activities/knowledge/memory/facts.ts';
import { splitEnvironment } from '../../../activities/system/environment.ts';
import { UsageError } from '../../../activities/system/errors.ts';
import { belayHome } from '../../../activities/system/home.ts';
import { isGitUrl } from '../../../activities/workspace/url.ts';
import { type JsonFlag, define, repeated } from '../arguments.ts';
import { err, out } from '../output.ts';
import { belay, block, bold, dim, yellow } from '../text.ts';

interface Flags extends JsonFlag {
  repo?: string;
  replaces?: string[];
}

const REPO = ['--repo <dir|url>', 'the repository (default: this one)'] as const;

export function memory(program: Command): void {
  const command = program
    .command('memory')
    .description('list, add and forget what Belay remembers of a repository');
  command
    .command('list', { isDefault: true })
    .description('list the facts, newest first (the default)')
    .option('--json', 'print only JSON')
    .option(...REPO)
    .action((flags: Flags) => withMemory(flags, (kept) => list(kept, flags)));

  define(command, 'add <fact...>', 'add a fact', 'belay memory add "Use pnpm, never npm."')
    .option(...REPO)
    .option('--replaces <id>', 'a fact that this one contradicts (repeatable)', repeated)
    .action((words: string[], flags: Flags) =>
      withMemory(flags, (kept) => add(kept, words.join(' '), flags)),
    );

  define(command, 'forget <id...>', 'forget facts')
    .option(...REPO)
    .action((ids: string[], flags: Flags) => withMemory(flags, (kept) => forget(kept, ids, flags)));
}

async function withMemory({ repo = '.' }: Flags, work: (memory: Memory) => Promise<void>): Promise<void> {
  const { openMemory } = await import('../../../activities/knowledge/memory/open.ts');
  const { openStore } = await import('../../../activities/store/open.ts');
  const { locateRepo } = await import('../../../activities/workspace/repo.ts');
  const home = belayHome(process.env);
  const found = isGitUrl(repo) ? { origin: repo, gitDir: '' } : await locateRepo(repo);
  const store = await openStore(home, process.env);
  await work(openMemory({ home, store }, found)).finally(() => store.close());
}

async function list(memory: Memory, { json }: Flags): Promise<void> {
  const { facts, problems } = await memory.read();
  for (const problem of problems) err.print([yellow('! '), problem]);
  if (json) return out.json(newestFirst(facts));
  if (facts.length === 0)
    return out.print([
      'Nothing is remembered of this repository. To add a fact: ',
      belay('memory', 'add', 'TEXT'),
    ]);
  for (const { id, date, source, text } of newestFirst(facts))
    out.print([bold(id), dim(`  ${date.slice(0, 10)}, from ${source}`)], block(text));
  if (memory.folder) out.print(dim(`\nThe files are in ${memory.folder}, and you may edit them.`));
}

async function add(memory: Memory, text: string, { json, replaces = [] }: Flags): Promise<void> {
  const lesson = { text, source: 'the user', replaces: (await find(memory, replaces)).map(({ id }) => id) };
  const fact = await learn(memory, lesson, splitEnvironment(process.env, []).secrets);
  if (json) return out.json(fact);
  out.print(`Remembered as ${fact.id}.`);
}

async function forget(memory: Memory, ids: string[], { json }: Flags): Promise<void> {
  const facts = await find(memory, ids);
  for (const { id } of facts) await memory.delete(id);
  if (json) return out.json(facts);
  for (const { id, text } of facts) out.print(`Forgot ${id}:`, block(text));
}

/** An id may be shortened to a unique prefix. */
async function find(memory: Memory, ids: string[]): Promise<Fact[]> {
  const { facts } = await memory.read();
  return ids.map((id) => {
    const exact = facts.find((fact) => fact.id === id);
    const [first, ...others] = exact ? [exact] : facts.filter((fact) => id && fact.id.startsWith(id));
    if (first && others.length === 0) return first;
    const problem = first ? `Several facts start with ${id}` : `There is no fact ${id}`;
    throw new UsageError(`${problem}. \`belay memory\` lists their ids.`);
  });
}
