import { readTemplate } from '../../../activities/pulls/template.ts';
import { inspectRepo } from '../../../activities/workspace/repo.ts';
import { makeRepo } from '../../support/repo.ts';

test.each([
  [['docs/pull_request_template.md', '.github/PULL_REQUEST_TEMPLATE.md'], 1],
  [['a.md', '.gitea/Pull_Request_Template.TXT'], 1],
  [['PULL_REQUEST_TEMPLATE'], 0],
  [['Docs/pull_request_template.md', '.github'], 0],
  [['a.md'], -1],
  [['.github/PULL_REQUEST_TEMPLATE/a.yml', '.github/PULL_REQUEST_TEMPLATE/a.md'], 1],
  [['.github/PULL_REQUEST_TEMPLATE/a.md', '.github/PULL_REQUEST_TEMPLATE/b.md'], -1],
  [['src/pull_request_template.md', 'pull_request_template.md.bak'], -1],
])('the template is found as a forge finds it: %j', async (paths, at) => {
  const repo = await inspectRepo(makeRepo(Object.fromEntries(paths.map((path) => [path, path]))));
  expect(await readTemplate(repo, repo.head)).toBe(paths[at]);
});
