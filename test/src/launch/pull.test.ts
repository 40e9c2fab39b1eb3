import { inspectRepo } from '../../../activities/workspace/repo.ts';
import { checkBase } from '../../../src/launch/pull.ts';
import { git, makeFolder, makeRepo } from '../../support/repo.ts';
import { serve } from '../../support/serve.ts';

const HERE = { HOME: makeFolder() };
const CLUSTER = { ...HERE, TEMPORAL_ADDRESS: '127.0.0.1:1' };

function withRemote(url) {
  const root = makeRepo({ 'a.txt': 'one\n' });
  git(root, 'remote', 'add', 'origin', url);
  git(root, 'config', 'remote.origin.proxy', '');
  return inspectRepo(root);
}

async function withRemoteThatAnswers(status) {
  const { url } = await serve((_, response) => response.writeHead(status).end());
  return withRemote(`${url}/owner/repo.git`);
}

test.each([
  ['one machine', HERE],
  ['a cluster', CLUSTER],
])('on %s, a base or a remote that is not there is refused', async (_, env) => {
  const repo = await withRemote(makeRepo({ 'a.txt': 'one\n' }));
  await checkBase(repo, {}, env);
  await expect(checkBase(repo, { base: 'mian' }, env)).rejects.toThrow('origin has no branch mian');
  await expect(checkBase(repo, { remote: 'orign' }, env)).rejects.toThrow('with --remote: origin');
});

test('a remote that git may not read is refused, unless the workers of a cluster are to push', async () => {
  const repo = await withRemoteThatAnswers(404);
  await expect(checkBase(repo, {}, HERE)).rejects.toThrow("Check the remote's URL");
  await checkBase(repo, {}, CLUSTER);
});

test('a remote that is down does not hold up the start', async () => {
  await checkBase(await withRemoteThatAnswers(503), { base: 'mian' }, HERE);
});
