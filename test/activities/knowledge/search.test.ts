import { json } from 'node:stream/consumers';
import { Corpus } from '../../../activities/knowledge/search/corpus.ts';
import { Vectors } from '../../../activities/knowledge/search/vectors.ts';
import { Keyring } from '../../../activities/model/credentials.ts';
import { FileStore } from '../../../activities/store/file-store.ts';
import { Ledger } from '../../../activities/store/ledger.ts';
import { searchTool } from '../../../activities/tools/search/tool.ts';
import { makeFolder, writeFiles } from '../../support/repo.ts';
import { serve } from '../../support/serve.ts';
import { workspace } from '../tools/files/workspace.ts';

/** Workspaces with the same `gitDir` share an index. */
async function searcher(files, { gitDir = makeFolder(), embeddings = undefined, ...overrides } = {}) {
  const keyring = new Keyring();
  if (embeddings) keyring.add([{ baseUrl: embeddings.baseUrl, key: 'the-key', kind: 'api-key' }]);
  const spec = { settings: { embeddings, models: {} }, workspace: { repo: { gitDir } } };
  const store = await FileStore.open(makeFolder());
  const work = {
    spec,
    keyring,
    store,
    ledger: new Ledger(store),
    session: { uuid: 'one', ancestors: [] },
    secrets: () => ['hunter2hunter2'],
  };
  const { root, text } = workspace(files, { work, ...overrides });
  const search = (query) => text(searchTool, { query, in: 'files' });
  return { root, search, hits: async (query) => (await search(query)).match(/(?<=^== ).*/gm) ?? [] };
}

/** To this endpoint a text is about cars, or it is not. */
async function embedder() {
  const requests = [];
  const { url } = await serve(async (request, response) => {
    const { input } = await json(request);
    requests.push({ input, key: request.headers.authorization });
    const data = input.map((text, index) => ({
      index,
      embedding: /car|automobile/.test(text) ? [3, 0] : [0, 2],
    }));
    response.end(JSON.stringify({ data: data.reverse() }));
  });
  return { requests, embeddings: { baseUrl: url, model: 'm' } };
}

test('words find identifiers, best file first, at the line that has them', async () => {
  const { search, hits } = await searcher({
    'a.ts': 'const delay = 1;\n',
    'b.ts': `${'// nothing to see in this line\r\n'.repeat(300)}function retryDelays() {}\r\n`,
    'src/HTTPServer.py': 'pass\n',
    'zh.md': '连接数据库\n',
  });
  expect(await hits('how are retries delayed?')).toEqual(['b.ts:300', 'a.ts:1']);
  expect(await search('retry')).toBe(
    '== b.ts:300\n// nothing to see in this line\nfunction retryDelays() {}',
  );
  expect(await hits('http server')).toEqual(['src/HTTPServer.py:1']);
  expect(await hits('数据')).toEqual(['zh.md:1']);
  expect(await search('?!')).toContain('Nothing matches');
});

test('ignored, binary and generated files are left out, and a changed file is found as it is now', async () => {
  const files = { '.gitignore': 'out', 'out/a': 'otter', 'b.bin': 'otter\0', 'yarn.lock': 'otter' };
  const { root, hits } = await searcher({ ...files, c: 'otter', d: 'otter' });
  expect(await hits('otter')).toEqual(['c:1', 'd:1']);
  writeFiles(root, { c: 'heron!', d: null, e: 'otter' });
  expect([await hits('otter'), await hits('heron')]).toEqual([['e:1'], ['c:1']]);
});

test('a denied file stays hidden even when another session has indexed it', async () => {
  const [files, gitDir] = [{ 'secrets/a': 'otter' }, makeFolder()];
  expect(await (await searcher(files, { gitDir, mayRead: () => true })).hits('otter')).toEqual([
    'secrets/a:1',
  ]);
  expect(await (await searcher(files, { gitDir })).hits('otter')).toEqual([]);
});

test('indexing gives way to other work, and stops when it is interrupted', async () => {
  const halt = new AbortController();
  const text = Array.from({ length: 500_000 }, (_, at) => `word ${at}\n`).join('');
  setImmediate(() => halt.abort(new Error('halted')));
  const source = { kind: 'file', name: 'a', stamp: 'a', load: async () => text };
  await expect(new Corpus().view([source], halt.signal)).rejects.toThrow('halted');
});

test('with embeddings a file is found by meaning, and no secret or denied file is sent', async () => {
  const { requests, embeddings } = await embedder();
  const { hits } = await searcher(
    { a: 'a boat, hunter2hunter2', b: 'an automobile', 'secrets/c': 'car' },
    { embeddings },
  );
  expect((await hits('car'))[0]).toBe('b:1');
  expect(requests).toEqual([
    { input: ['a\na boat, [secret]', 'b\nan automobile'], key: 'Bearer the-key' },
    { input: ['car'], key: 'Bearer the-key' },
  ]);
});

test('a vector is bought once, even by searches side by side or after a restart', async () => {
  const { requests, embeddings } = await embedder();
  const { signal } = new AbortController();
  const store = await FileStore.open(makeFolder());
  const view = await new Corpus().view(
    [{ kind: 'file', name: 'a', stamp: 'a', load: async () => 'boat' }],
    signal,
  );
  const rank = (vectors) =>
    vectors.rank('ship', view, [], { endpoint: { ...embeddings, onTokens() {} }, secrets: [], signal });
  const vectors = new Vectors(store, 'v');
  await Promise.all([rank(vectors), rank(vectors)]);
  expect(await rank(new Vectors(store, 'v'))).toHaveLength(1);
  expect(requests.flatMap(({ input }) => input)).toEqual(['a\nboat', 'ship', 'ship', 'ship']);
});

test('when the embeddings endpoint fails, words still serve', async () => {
  const { url } = await serve((_, response) => response.writeHead(503).end('busy'));
  const { search } = await searcher({ a: 'otter' }, { embeddings: { baseUrl: url, model: 'm' } });
  expect(await search('otter')).toMatch(/^== a:1\notter\n\n\[Searched by words alone.*503 busy\]$/);
});
