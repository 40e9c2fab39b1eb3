import { constants, lstat, readFile } from 'node:fs/promises';
import { relative } from 'node:path';
import type { Fact } from '../../knowledge/memory/facts.ts';
import { batches } from '../../knowledge/search/pace.ts';
import type { Source } from '../../knowledge/search/pieces.ts';
import { type Transcripts, messagesOf } from '../../store/transcript/chain.ts';
import { render } from '../../store/transcript/render.ts';
import { listFiles } from '../files/ripgrep.ts';
import type { FileContext } from '../tool.ts';

const MAX_FILES = 100_000;
const MAX_FILE_BYTES = 512 * 1024;
/** Generated files, which are large and never what a search by topic is after. */
const GENERATED = /(\.min\.(js|css)|\.map|\.svg|\.lock|-lock\.(json|yaml)|\/go\.sum)$/;
const BLOCK_CHARACTERS = 100_000;

/** The workspace's files that are neither ignored nor closed to the session, and how many more there are. */
export async function fileSources(context: FileContext): Promise<{ sources: Source[]; omitted: number }> {
  const paths = await listFiles(context.root, (path) => !GENERATED.test(path), context);
  const sources: Source[] = [];
  for (const batch of batches(paths.slice(0, MAX_FILES), 256)) {
    sources.push(...(await Promise.all(batch.map((path) => fileSource(path, context.root)))).flat());
  }
  return { sources, omitted: Math.max(0, paths.length - MAX_FILES) };
}

export function factSources(facts: Fact[]): Source[] {
  return facts.map(({ id, text, date }) => ({
    kind: 'memory',
    name: `memory ${id}, from ${date.slice(0, 10)}`,
    stamp: `memory ${text}`,
    load: () => Promise.resolve(text),
  }));
}

/** The chains before the one at `head`, which the model can already see. */
export async function pastSources(transcripts: Transcripts, head: string): Promise<Source[]> {
  // Skip a damaged chain and all before it, but still search the later ones.
  const read = (hash: string) => transcripts.read(hash).catch(() => undefined);
  const sources: Source[] = [];
  for (let chain = await read(head); chain?.root.earlier; chain = await read(chain.root.earlier)) {
    const { earlier } = chain.root;
    sources.push({
      kind: 'past',
      name: 'earlier in this session',
      stamp: earlier,
      async load() {
        const past = await read(earlier);
        return past ? render(messagesOf(past), BLOCK_CHARACTERS).join('\n') : '';
      },
    });
  }
  return sources;
}

/** A background job may change or remove any file meanwhile. One that cannot be read has no text. */
async function fileSource(path: string, root: string): Promise<Source[]> {
  const stats = await lstat(path).catch(() => undefined);
  if (!stats?.isFile() || stats.size > MAX_FILE_BYTES) return [];
  const load = async (): Promise<string> => {
    const flag = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;
    const bytes = await readFile(path, { flag }).catch(() => undefined);
    return !bytes || bytes.includes(0) ? '' : new TextDecoder().decode(bytes);
  };
  return [
    { kind: 'file', name: relative(root, path), stamp: `${stats.ctimeMs} ${stats.size} ${path}`, load },
  ];
}
