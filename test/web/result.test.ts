import { call, reply, say } from '../../src/testing/index.ts';
import { useBelay } from '../support/belay.ts';
import { git, writeFiles } from '../support/repo.ts';
import { useBrowser } from './browser.ts';

const belay = useBelay();
const app = useBrowser(belay);
const { button, region, sees, visit } = app;

const write = (path, content) => call('write', { path, content });

const REPORT = `Changed the word.

- [x] Change it
- [ ] Tell the others

| Benchmark | Before | After | Configuration | Observations |
| --- | --- | --- | --- | --- |
| internationalization | 1,234,567.89 | 7,654,321.00 | representative | uncharacteristically |`;

test('an ended session leads with its result, and goes through a conflict and a sync to the merge', async () => {
  const script = [write('a.txt', 'two\n'), say(REPORT), write('a.txt', 'both\n'), say('Kept both.')];
  const run = await belay.start(script, { task: 'Change the word', verify: '! grep -q "<<<" a.txt' });
  await run.reaches('done');
  const branch = git(run.repo, 'branch', '--show-current');
  await visit(`sessions/${run.id}`);
  await sees('Review 1 changed file', region('Outcome'));
  await sees('! grep -q "<<<" a.txt passed on commit', region('Proof'));
  await button(`Merge into ${branch}`).waitFor();
  await app.inspect('result');

  await app.resize('phone');
  const marks = await region('Report').getByRole('img').all();
  expect(await Promise.all(marks.map((mark) => mark.getAttribute('aria-label')))).toEqual([
    'done',
    'not done',
  ]);
  const heightOf = async (name) => (await app.page.getByRole('row', { name }).boundingBox()).height;
  expect(await heightOf('1,234,567.89')).toBeLessThan(40);
  await app.inspect('result');

  // The page was drawn before the checkout moved.
  await button(`Merge into ${branch}`).click();
  git(run.repo, 'switch', '--quiet', '--create', 'other');
  await button('Confirm merge').click();
  await sees('Nothing was merged: your checkout is now on other.');
  await button('Merge into other').waitFor();
  git(run.repo, 'switch', '--quiet', branch);
  writeFiles(run.repo, { 'a.txt': 'theirs\n' });
  git(run.repo, 'commit', '--quiet', '--all', '--message', 'Theirs');
  await app.page.reload();
  await sees(`It conflicts with ${branch} in a.txt`);
  expect(await button(`Merge into ${branch}`).count()).toBe(0);

  await button(`Sync with ${branch}`).click();
  await sees('Kept both.', region('Report'));
  await sees('Changed the word.', region('Report'));
  await button(`Merge into ${branch}`).click();
  await app.page.getByLabel('Commit message').fill('Keep both words');
  await app.page.getByLabel('Squash').check();
  await app.inspect('merge');
  await button('Confirm merge').click();
  await sees(`Merged: ${branch} has this work.`);
  expect([git(run.repo, 'log', '-2', '--format=%s'), git(run.repo, 'show', 'HEAD:a.txt')]).toEqual([
    'Keep both words\nTheirs',
    'both',
  ]);
  expect(await app.page.evaluate('document.activeElement.tagName')).not.toBe('BODY');
});

test('work that was stopped is not offered for a merge, and goes on at a click', async () => {
  const run = await belay.start([
    reply(say(Array.from({ length: 40 }, (_, at) => `Line ${at + 1}`).join('\n\n')), write('a.txt', 'two\n')),
    call('ask', { question: 'More?' }),
    say('Finished.'),
  ]);
  await run.asks('question');
  await visit(`sessions/${run.id}`);
  await sees('Line 40', region('Transcript'));
  await region('Transcript').press('Home');
  await app.page.waitForURL(/transcript$/);
  await run.session.stop();
  // Someone who is reading further up is not taken to the result.
  const result = app.page.getByRole('link', { name: 'result' });
  expect(await result.getAttribute('aria-current')).not.toBe('page');
  await result.click();
  await sees('Stopped by tester.', region('Outcome'));
  await sees('have not passed the checks', region('Proof'));
  await button('Go on').waitFor();
  expect(await region('Outcome').getByRole('button').count()).toBe(1);
  await button('Go on').click();
  await sees('Finished.', region('Report'));
});
