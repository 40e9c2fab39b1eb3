import { decide, mayRead } from '../../../activities/permissions/decide.ts';
import { deniedReadGlobs } from '../../../activities/permissions/policy.ts';
import { ALL_EDITS } from '../../../workflows/protocol/choices.ts';
import {
  CHECKOUT,
  ROOT,
  bash,
  decision,
  external,
  host,
  policy,
  read,
  unsandboxed,
  verdict,
  write,
} from './policy.ts';

describe('modes', () => {
  test.each([
    ['a read', read('a.ts'), {}, 'allow allow allow'],
    ['an edit', write('a.ts'), {}, 'allow ask deny'],
    ['a command', bash('npm test'), {}, 'allow ask allow'],
    ['a read-only command', bash('ls'), {}, 'allow allow allow'],
    ['an ask rule', bash('ls'), { ask: ['bash(ls *)'] }, 'ask ask deny'],
    ['an allow rule', write('a.ts'), { allow: ['edit'] }, 'allow allow allow'],
    ['an unsandboxed command', unsandboxed('ls'), {}, 'ask ask deny'],
    ['a new host', host('example.com'), {}, 'ask ask deny'],
    ['a listed host', host('A.Example.com.'), { allowHosts: ['*.example.com'] }, 'allow allow allow'],
    ['an MCP tool', external('mcp__a__b'), {}, 'ask ask deny'],
    ['a command with the sandbox off', bash('npm test'), { sandbox: 'off' }, 'allow ask deny'],
    ['a command with no sandbox', bash('npm test'), { sandbox: 'unavailable' }, 'ask ask deny'],
    ['a read-only command with no sandbox', bash('ls'), { sandbox: 'unavailable' }, 'ask ask ask'],
  ])('%s is decided in auto, ask and plan as the manual says', (_, access, options, expected) => {
    expect(['auto', 'ask', 'plan'].map((mode) => verdict(access, { ...options, mode })).join(' ')).toBe(
      expected,
    );
  });

  test('the strictest part of a call decides, and says why', () => {
    expect(
      decide([read('a'), write('b'), read('.env')], policy({ mode: 'ask', deny: ['read(.env)'] })),
    ).toEqual({
      verdict: 'deny',
      reason: `The rule read(.env) denies ${ROOT}/.env.`,
      remember: [],
    });
  });
});

describe('rules', () => {
  test.each([
    ['Read(.env)', read('pkg/.ENV'), read('.env.example')],
    ['read(.env)', read('/srv/other/.env'), read('/srv/other/env')],
    ['read(./.env)', read('.env'), read('pkg/.env')],
    ['read(files)', read('a/files/b'), read('a.ts')],
    ['read(secrets/**)', read('secrets'), read('a/secrets/b')],
    ['read(secrets/)', read('a/secrets/.b\nc'), read('secrets.ts')],
    ['read(/secrets/**)', read('secrets/a'), read('a/secrets/b')],
    ['read(*.{pem,key})', read('a/.b.pem'), read('a.pem.ts')],
    ['read(src/**/*.key)', read('src/a.key'), read('lib/a.key')],
    ['read(secrets/*)', read('secrets/a/b'), read('secret/a')],
    ['read(~/notes)', read('/home/u/notes/a'), read('notes/a')],
    ['read(../other/**)', read('/home/u/other/a'), read('other/a')],
    [`read(${CHECKOUT}/private/**)`, read('private/a'), read('public/a')],
    ['WRITE(app/(auth)/[id]/**)', write('app/(auth)/[id]/page.tsx'), write('app/auth/[id]/page.tsx')],
    ['edit(*.lock)', write('yarn.lock'), read('yarn.lock')],
    ['Bash(npm test:*)', bash('npm test'), bash('npm tests')],
    [' bash( git \u00a0push * ) ', bash('git push'), bash('git pull')],
    ['bash', bash('ls'), read('a')],
    ['unsandboxed', unsandboxed('ls'), bash('ls')],
    ['fetch(*.example.com)', host('a.example.com:8443'), host('badexample.com')],
    ['mcp__git__*', external('mcp__git__push'), external('mcp__github__push')],
    ['mcp__git', external('mcp__git__push'), external('mcp__github__push')],
    ['deploy', external('deploy'), external('deploy2')],
  ])('%s covers what it names and nothing else', (rule, covered, other) => {
    expect(verdict(covered, { deny: [rule] })).toBe('deny');
    expect(verdict(other, { deny: [rule] })).not.toBe('deny');
  });

  test('a deny rule on reads is given to the sandbox for the workspace and the checkout', () => {
    expect(
      deniedReadGlobs(policy({ deny: ['read(secrets/**)', 'Read(.env)', 'read(~/a)', 'edit(b)'] })),
    ).toEqual([
      `${ROOT}/secrets/**`,
      `${CHECKOUT}/secrets/**`,
      `${ROOT}/**/.env`,
      `${CHECKOUT}/**/.env`,
      '/home/u/a',
    ]);
  });

  test('a walk skips files that are denied or would ask', () => {
    const rules = policy({ deny: ['read(a)'], ask: ['read(b)'] });
    expect(['a', 'b', 'c'].filter((name) => mayRead(`${ROOT}/${name}`, rules))).toEqual(['c']);
  });
});

describe('boundaries', () => {
  const everything = { allow: ['read', 'edit'] };

  test.each([read, write])('a path into the checkout is pointed to the workspace', (access) => {
    expect(decision(access(`${CHECKOUT}/src/a.ts`))).toMatchObject({
      verdict: 'deny',
      reason: expect.stringContaining(`${ROOT}/src/a.ts`),
    });
  });

  test.each([
    [write('/tmp/a'), {}],
    [write(`${ROOT}-2/a`), {}],
    [write('test/a.ts'), { protect: ['test/**'] }],
    [write('.env'), { deny: ['read(.env)'] }],
    [write(`${CHECKOUT}/.GIT/hooks/pre-commit`), { root: CHECKOUT, inPlace: true }],
    [write(`${CHECKOUT}/.belay/config.json`), { root: CHECKOUT, inPlace: true }],
    [write('/home/u/.ssh/config'), { root: '/home/u', checkout: '/home/u', inPlace: true }],
    [read('/home/u/.belay/store/a'), { root: '/home/u', checkout: '/home/u', inPlace: true }],
    [read('/home/u/.belay/workspaces/two/files/a'), {}],
    [read('/home/u/.ssh/id_ed25519'), {}],
    [read('/proc/12/task/13/environ'), {}],
  ])('no allow rule opens %j', (access, options) => {
    expect(verdict(access, { ...everything, ...options })).toBe('deny');
  });

  test('skills and system files can be read', () => {
    const readable = ['/home/u/.belay/skills', `${CHECKOUT}/.belay/skills`];
    for (const folder of [...readable, '/usr/include']) {
      expect(verdict(read(`${folder}/a`), { readable })).toBe('allow');
    }
  });
});

describe('remembering', () => {
  test.each([
    [write('app/[id]/a.ts'), ['edit(./app/\\[id\\]/a.ts)'], write('app/i/a.ts')],
    [bash('npm run build -- -w'), ['bash(npm run build *)'], bash('npm run deploy')],
    [bash('rm *.log'), ['bash(rm \\*.log)'], bash('rm -r src a.log')],
    [bash('python3 <<E\n1\nE'), ['bash(python3 <<E\n1\nE)'], bash('python3 <<E\n2\nE')],
    [unsandboxed('npm test > /tmp/a'), ['unsandboxed(npm test > /tmp/a)'], unsandboxed('npm test > /tmp/b')],
    [host('example.com'), ['fetch(example.com)'], host('a.example.com')],
    [external('mcp__a__b'), ['mcp__a__b'], external('mcp__a__c')],
  ])('%j grants that narrow kind of call', (access, remembered, other) => {
    expect(decision(access, { mode: 'ask' }).remember).toEqual(remembered);
    expect(verdict(access, { mode: 'ask', remembered })).toBe('allow');
    expect(verdict(other, { mode: 'ask', remembered })).toBe('ask');
  });

  test('a grant answers the ask rule that it was given for, but no narrower one and no deny rule', () => {
    const ask = ['bash(git commit *)', 'bash(git commit --amend *)'];
    const remembered = decision(bash('git commit -m a'), { ask }).remember;
    expect(verdict(bash('git commit -m b'), { ask, remembered })).toBe('allow');
    expect(verdict(bash('git commit --amend'), { ask, remembered })).toBe('ask');
    expect(verdict(bash('git commit -m b'), { deny: ask, remembered })).toBe('deny');
  });

  test('allowing all edits covers any file, but no rule, no protected path and no command', () => {
    const rules = { ask: ['edit(db/**)'], deny: ['edit(*.pem)'], protect: ['test/**'], inPlace: true };
    const granted = { ...rules, mode: 'ask', remembered: [ALL_EDITS] };
    const calls = ['a.ts', '.env', 'db/1.sql', 'a.pem', 'test/a.ts', '.git/config', '/etc/hosts'].map(write);
    const verdicts = [...calls, bash('echo > test/a.ts')].map((access) => verdict(access, granted));
    expect(verdicts).toEqual(['allow', 'allow', 'ask', 'deny', 'deny', 'deny', 'deny', 'ask']);
  });

  test('all edits are offered only where that would have spared the request', () => {
    const offers = (...access) =>
      decide(access, policy({ mode: 'ask', ask: ['edit(db/**)'] })).offersAllEdits;
    expect(offers(write('a.ts'), write('b.ts'))).toBe(true);
    expect([offers(write('a.ts'), write('db/1.sql')), offers(bash('echo > a'))]).toEqual([
      undefined,
      undefined,
    ]);
  });

  test('edits that were granted earlier wait while the session plans', () => {
    for (const rule of [ALL_EDITS, 'edit(./a.ts)'])
      expect(verdict(write('a.ts'), { mode: 'plan', remembered: [rule] })).toBe('deny');
  });

  test('so do commands and tools that could change a file', () => {
    const planning = { mode: 'plan', sandbox: 'off', remembered: ['bash(prettier *)', 'mcp__fs__write'] };
    const format = { kind: 'command', command: 'prettier --write .', unsandboxed: false };
    expect([verdict(format, planning), verdict(external('mcp__fs__write'), planning)]).toEqual([
      'deny',
      'deny',
    ]);
  });

  test('a tool named like a kind of rule grants nothing', () => {
    expect(decision(external('Bash')).remember).toEqual([]);
  });
});

test.each([
  ['x', ['x', 'a/x', 'x/a'], ['a', 'a/b', 'xx']],
  ['?', ['a', 'bb/c'], ['ab', 'bb/cc']],
  ['[w-z]', ['y'], ['a.ts']],
  ['{x,y}', ['a/y'], ['a.ts']],
  ['src/x', ['src/x', 'src/x/a'], ['src', 'src/a']],
  ['src/**/x', ['src/x', 'src/a/x'], ['src/a']],
  ['*/*', ['a/b', 'a/b/c'], ['a']],
  ['*.env', ['.env', 'a/b.env', 'b.env/a'], ['a.envy']],
])('the glob %s covers what it names and what is below that, and no more', (glob, covered, others) => {
  const paths = [...covered, ...others];
  expect(paths.filter((path) => verdict(read(path), { deny: [`read(${glob})`] }) === 'deny')).toEqual(
    covered,
  );
  const allowing = { mode: 'ask', allow: [`edit(${glob})`] };
  expect(others.filter((path) => verdict(write(path), allowing) === 'allow')).toEqual([]);
});
