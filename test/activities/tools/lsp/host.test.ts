import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Connection } from '../../../../activities/tools/lsp/host/connection.ts';
import { uriOf } from '../../../../activities/tools/lsp/host/paths.ts';
import { unpack } from '../../../../activities/tools/lsp/host/refactor.ts';
import { makeFolder } from '../../../support/repo.ts';
import { eventually } from '../../../support/wait.ts';

test('a server may delete the folder that it moves files out of, as gopls does since 0.21, and nothing else', () => {
  const move = { kind: 'rename', oldUri: uriOf('lib/a.go'), newUri: uriOf('calc/a.go') };
  const thenDelete = (path) => unpack({ documentChanges: [move, { kind: 'delete', uri: uriOf(path) }] });
  expect(thenDelete('lib')).toEqual({ files: [], moves: [{ from: 'lib/a.go', to: 'calc/a.go' }] });
  expect(() => thenDelete('lib/b.go')).toThrow('It wants to delete lib/b.go');
});

test('a server that stops reading is reported by how it ends, not by the broken pipe', async () => {
  const folder = makeFolder();
  const script = `cd '${folder}'; exec <&-; touch closed; until [ -e end ]; do sleep 0.05; done; exit 3`;
  const connection = new Connection({ command: 'sh', args: ['-c', script] });
  await eventually(() => existsSync(join(folder, 'closed')));
  connection.notify({ method: 'any' }, {});
  const answer = connection.request({ method: 'any' }, {}, new AbortController().signal);
  writeFileSync(join(folder, 'end'), '');
  await expect(answer).rejects.toThrow('It ended with status 3');
});
