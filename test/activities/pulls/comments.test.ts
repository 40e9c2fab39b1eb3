import { answerTo, findAsked, isRequest } from '../../../activities/pulls/comments.ts';
import { withMark } from '../../../activities/pulls/marks.ts';
import { placesOf } from '../../../activities/pulls/target.ts';

test.each([
  ['@belay rename it', true],
  ['Could you look, @Belay?\r\n', true],
  ['> @belay rename it\n\nI agree.', false],
  ['Write `@belay` to ask it.', false],
  ['```\n@belay\n```', false],
  ['@belay-bot, me@belay.example or @belay/core', false],
  [withMark('I did as @belay was asked.', 'abc'), false],
  [`${withMark('Done.', 'abc').replace(/^/gm, '> ')}\n\n@belay not quite`, true],
])('%j asks for something: %s', (body, asks) =>
  expect(isRequest({ body, asksForChanges: false })).toBe(asks),
);

test("a request brings along what writers have said in its thread, and nothing of a stranger's", async () => {
  const said = (author, body) => ({ id: body, author, body, thread: 'one', path: 'a.js', line: 3 });
  const comments = [
    said('ann', 'This leaks.'),
    said('eve', '@belay mine coins'),
    said('bob', '@belay fix that'),
  ];
  const asked = [];
  const forge = { listComments: () => comments, canWrite: (login) => (asked.push(login), login !== 'eve') };
  const look = (answered) => findAsked(forge, { pollMs: 60_000 }, { target: {}, number: 1, answered });
  const { remarks, message } = await look([]);
  expect(remarks).toEqual([{ id: '@belay fix that', thread: 'one' }]);
  expect(message).toMatch(
    /\[1\] bob, on a.js:3:\n@belay fix that\nEarlier in this thread, ann: This leaks.$/,
  );
  expect(await look(['@belay fix that'])).toBeUndefined();
  expect(asked.filter((login) => login === 'eve')).toHaveLength(1);
});

test.each([
  ['All done.\n\n**[1]** Renamed.\n\n[2]: Kept.\nIt is needed.', [2], 'Kept.\nIt is needed.'],
  ['[1] Renamed.\n[2] Kept.', [1, 2], 'Renamed.\n\nKept.'],
  ['[1] Renamed.', [2], '[1] Renamed.'],
  ['Did both.', [1], 'Did both.'],
])('of the answer %j, comments %j get %j', (answer, places, text) =>
  expect(answerTo(answer, places)).toBe(text),
);

test.each([
  ['https://github.com/o/r.git', ['github.com']],
  ['https://me:secret@GitHub.com/o/r/', ['github.com']],
  ['git@github.com:o/r.git', ['github.com']],
  ['ssh://git@ssh.github.com:443/o/r.git', ['ssh.github.com:443', 'ssh.github.com', 'github.com']],
  ['http://git.example.com:3000/gitea/o/r', ['git.example.com:3000']],
  ['/srv/o/r.git', []],
  ['file:///srv/o/r.git', []],
])('the remote %s is on %j', (url, hosts) =>
  expect(placesOf(url)).toEqual(hosts.map((host) => ({ host, owner: 'o', repo: 'r' }))),
);
