import { existsSync, mkdirSync, realpathSync, symlinkSync } from 'node:fs';
import fc from 'fast-check';
import { decide } from '../../../activities/permissions/decide.ts';
import { resolveAccess, resolveGivenPath, resolvePath } from '../../../activities/permissions/paths.ts';
import { buildPolicy } from '../../../activities/permissions/policy.ts';
import { settingsSchema } from '../../../activities/session/settings/index.ts';
import { makeFolder, writeFiles } from '../../support/repo.ts';

const top = makeFolder();
const root = `${top}/work [1]`;

beforeAll(() => {
  for (const folder of [`${root}/src`, `${top}/outside/deep`, `${top}/home`])
    mkdirSync(folder, { recursive: true });
  const names = ['cafe\u0301/9\u202FAM.png', 'src/dev.env', 'spaced ', 'twin\u00A0a', 'twin\u202Fa'];
  writeFiles(root, Object.fromEntries(names.map((name) => [name, ''])));
  symlinkSync('../outside/deep', `${root}/out`);
  symlinkSync(`${top}/outside/new`, `${root}/dangling`);
  symlinkSync('loop', `${root}/loop`);
  symlinkSync('src/dev.env', `${root}/.env`);
  symlinkSync('../outside/keys', `${top}/home/.ssh`);
});

test.each([
  ['src/new/file', `${root}/src/new/file`],
  ['out/../a', `${top}/outside/a`],
  ['missing/../out/a', `${top}/outside/deep/a`],
  ['dangling', `${top}/outside/new`],
  ['~/a', `${top}/home/a`],
  ['~a', `${root}/~a`],
])('%s resolves to where a write would land', async (path, expected) => {
  expect(await resolvePath(root, path, `${top}/home`)).toBe(expected);
});

test.each([
  ['loop/a', /loop of symbolic links/],
  ['a\0b', /no NUL/],
  ['a/'.repeat(3000), /at most 4096/],
])('an impossible path is refused with the cause (%#)', async (path, cause) => {
  await expect(resolvePath(root, path)).rejects.toThrow(cause);
});

test.each([
  ['caf\u00E9/9 AM.png', 'cafe\u0301/9\u202FAM.png'],
  ['caf\u00E9/new/file', 'cafe\u0301/new/file'],
  [` ${root}/s\u200Brc/new.ts\n`, 'src/new.ts'],
  ['spaced', 'spaced '],
  ['twin\u00A0a', 'twin\u00A0a'],
  ['cafe/9 AM.png', 'cafe/9 AM.png'],
])('%j leads to the name that looks the same, if there is one', async (given, expected) => {
  expect(await resolveGivenPath(root, given)).toBe(`${root}/${expected}`);
});

test('a name that looks like several is refused, with how to write each', async () => {
  await expect(resolveGivenPath(root, 'twin a')).rejects.toThrow('"twin\\u00a0a", "twin\\u202fa"');
});

test('a resolved path is final, and agrees with the system wherever it exists', async () => {
  const names = fc.array(fc.constantFrom('src', 'out', 'deep', 'dangling', '..', '.', ''), { maxLength: 4 });
  await fc.assert(
    fc.asyncProperty(names, async (parts) => {
      const path = `./${parts.join('/')}`;
      const resolved = await resolvePath(root, path);
      expect(await resolvePath(root, resolved)).toBe(resolved);
      if (existsSync(`${root}/${path}`)) expect(resolved).toBe(realpathSync.native(`${root}/${path}`));
    }),
    { seed: 4 },
  );
});

test.each([
  ['write', 'src/a', 'allow'],
  ['write', 'out/a', 'deny'],
  ['write', 'dangling', 'deny'],
  ['read', 'out/a', 'allow'],
  ['read', '.env', 'deny'],
  ['read', 'src/dev.e\u200Bnv', 'deny'],
  ['write', ' .env\u200B', 'deny'],
  ['write', 'ou\u200Bt/a', 'deny'],
  ['read', ' ~/.ssh/id', 'deny'],
  ['read', '~/.ssh/id', 'deny'],
  ['read', '~/.aws/credentials', 'deny'],
  ['read', 'private/a', 'deny'],
])('links move no boundary: %s %s', async (kind, path, expected) => {
  const userHome = `${top}/home`;
  const policy = await buildPolicy({
    settings: settingsSchema.parse({
      permissions: { deny: ['read(.env)'] },
      sandbox: { denyRead: ['private'] },
    }),
    mode: 'auto',
    remembered: [],
    sandboxAvailable: true,
    root,
    checkout: `${top}/repo`,
    belayHome: `${userHome}/.belay`,
    userHome,
  });
  expect(decide(await resolveAccess(root, [{ kind, path }], userHome), policy).verdict).toBe(expected);
});
