import { LRUCache } from 'lru-cache';
import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import { plural } from '../../../workflows/protocol/text.ts';
import { factsOf } from '../../knowledge/memory/recall.ts';
import { Corpus, type View } from '../../knowledge/search/corpus.ts';
import { excerpt } from '../../knowledge/search/pieces.ts';
import { Vectors, vectorsName } from '../../knowledge/search/vectors.ts';
import { knownOf } from '../../model/catalog/resolve.ts';
import { parseBaseUrl } from '../../model/endpoints.ts';
import { NO_USAGE, costOf } from '../../model/usage.ts';
import type { Work } from '../../session/work.ts';
import { messageOf } from '../../system/errors.ts';
import { isLoopbackHost } from '../../system/proxy.ts';
import { sessionTool, type SessionContext } from '../session/context.ts';
import { factSources, fileSources, pastSources } from './sources.ts';

const MAX_HITS = 10;
/** How far down each ranking a blend looks. */
const CANDIDATES = 100;
/** The usual constant of reciprocal rank fusion. */
const FUSION = 60;

/** An index is large, so a worker keeps few, and not for long after their last use. */
const KEPT = { max: 3, ttl: 3_600_000, ttlAutopurge: true };
const corpora = new LRUCache<string, Corpus>(KEPT);
const vectorSets = new LRUCache<string, Vectors>(KEPT);

export const searchTool = sessionTool({
  name: 'search',
  description:
    'Ranked search by topic in the files, your memory, and what was summarised out of this conversation. For exact text, use grep.',
  input: z.strictObject({
    query: z.string().max(500).regex(/\S/, 'is blank'),
    in: z.enum(['files', 'memory', 'past']).optional(),
  }),
  category: 'search',
  ruleKind: 'read',
  toolsets: ['research'],
  readOnly: true,
  summary: ({ query }) => `search ${query}`,
  access: () => [],

  async run({ query, in: scope }, context) {
    const { work, signal, head } = context;
    const wants = (part: typeof scope): boolean => scope === undefined || scope === part;
    const [facts, past, files] = await Promise.all([
      wants('memory') ? factsOf(work) : [],
      wants('past') ? pastSources(work.transcripts, head) : [],
      wants('files') ? fileSources(context) : { sources: [], omitted: 0 },
    ]);
    const corpus = corpusOf(work.spec.workspace.repo.gitDir);
    const view = await corpus.view([...factSources(facts), ...past, ...files.sources], signal);
    const byWords = (await corpus.rank(query, view, signal)).slice(0, CANDIDATES);
    const byMeaning = await rankByMeaning(query, view, byWords, context);

    const hits = await describeHits(blend([byWords, byMeaning.ids]), view, query);
    const omitted = files.omitted + view.omitted;
    const parts = [
      hits.join('\n\n') || 'Nothing matches. Try other words, or grep.',
      omitted > 0 &&
        `[The repository is too large: ${plural(omitted, 'file')} not searched. grep reaches them.]`,
      byMeaning.remark && `[${byMeaning.remark}]`,
    ];
    return { text: parts.filter(Boolean).join('\n\n') };
  },
});

function corpusOf(gitDir: string): Corpus {
  const kept = corpora.get(gitDir);
  const corpus = kept && !kept.isOvergrown ? kept : new Corpus();
  corpora.set(gitDir, corpus);
  return corpus;
}

/** An endpoint that fails costs the search only this ranking. */
async function rankByMeaning(
  query: string,
  view: View,
  first: string[],
  { work, signal }: SessionContext,
): Promise<{ ids: string[]; remark?: string }> {
  const { settings, workspace } = work.spec;
  if (!settings.embeddings) return { ids: [] };
  try {
    const { model } = settings.embeddings;
    const baseUrl = parseBaseUrl(settings.embeddings.baseUrl, 'embeddings.baseUrl');
    const name = vectorsName(workspace.repo, settings.embeddings);
    const vectors = vectorSets.get(name) ?? new Vectors(work.store, name);
    vectorSets.set(name, vectors);
    const onTokens = (tokens: number): Promise<void> => recordEmbedding(work, model, baseUrl, tokens);
    const endpoint = {
      baseUrl,
      model,
      key: work.keyring.for({ provider: 'openai', baseUrl })?.key,
      onTokens,
    };
    const ids = await vectors.rank(query, view, first, { endpoint, secrets: work.secrets(), signal });
    const { size } = view.passages;
    const remark =
      ids.length < size
        ? `So far ${ids.length} of ${size} passages are also searched by meaning.`
        : undefined;
    return { ids: ids.slice(0, CANDIDATES), remark };
  } catch (error) {
    signal.throwIfAborted();
    return {
      ids: [],
      remark: `Searched by words alone. The embeddings endpoint failed: ${messageOf(error)}`,
    };
  }
}

/** A server on this machine costs nothing, unless the configuration gives its model prices. */
async function recordEmbedding(
  { spec, ledger, session }: Work,
  model: string,
  baseUrl: string,
  tokens: number,
): Promise<void> {
  const prices =
    spec.settings.models[model]?.prices ??
    (isLoopbackHost(new URL(baseUrl).hostname)
      ? { input: 0, output: 0 }
      : (await knownOf(model, { baseUrl })).traits.prices);
  const usage = { ...NO_USAGE, input: tokens };
  const cost = { usage, tokens, usd: costOf({ prices }, usage) };
  await ledger.record(session, {
    attempt: randomUUID(),
    model,
    purpose: 'embedding',
    ...cost,
    step: false,
    final: true,
  });
}

/** By rank alone, since the scores of words and of vectors cannot be compared. */
function blend(rankings: string[][]): string[] {
  const scores = new Map<string, number>();
  for (const ranking of rankings)
    ranking.forEach((id, rank) => scores.set(id, (scores.get(id) ?? 0) + 1 / (FUSION + rank)));
  return [...scores].sort(([, a], [, b]) => b - a).map(([id]) => id);
}

async function describeHits(ids: string[], { passages }: View, query: string): Promise<string[]> {
  const hits = new Map<string, string>();
  for (const { source, piece } of ids.flatMap((id) => passages.get(id) ?? [])) {
    if (hits.size === MAX_HITS) break;
    const { line, lines } = excerpt(await source.load(), piece, query);
    const isFile = source.kind === 'file';
    const hit = [`== ${source.name}${isFile ? `:${line}` : ''}`, ...lines].join('\n');
    // A file is shown once, at its best place. The past repeats itself from chain to chain.
    const identity = isFile ? source.name : hit;
    if (!hits.has(identity)) hits.set(identity, hit);
  }
  return [...hits.values()];
}
