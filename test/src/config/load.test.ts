import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { UsageError } from '../../../activities/system/errors.ts';
import { belayHome } from '../../../activities/system/home.ts';
import { loadSettings } from '../../../src/config/load.ts';
import { jsonSchema } from '../../../src/config/schema.ts';
import { describeTrust, trustRepo } from '../../../src/config/trust.ts';
import { makeFolder } from '../../support/repo.ts';

let top, home, repoRoot, repoFile;

beforeEach(() => {
  top = makeFolder();
  home = belayHome({ HOME: top });
  repoRoot = `${top}/repo`;
  repoFile = `${repoRoot}/.belay/config.json`;
  for (const folder of [home.root, `${repoRoot}/.belay`]) mkdirSync(folder, { recursive: true });
});

const save = (file, config) => writeFileSync(file, JSON.stringify(config));
const load = (sources = {}) => loadSettings({ home, repoRoot, options: {}, env: {}, ...sources });

describe('layers', () => {
  test('with no configuration the defaults apply', async () => {
    expect(await load()).toMatchObject({
      settings: { mode: 'auto', budget: { usd: 20 }, verifyTimeout: '1h', sandbox: { enabled: true } },
      notes: [],
    });
  });

  test("flags beat the environment, the repository, the home and a command's defaults, in that order", async () => {
    const model = async (sources) => (await load({ defaults: { model: 'own' }, ...sources })).settings.model;
    expect(await model()).toBe('own');
    save(home.config, { model: 'home' });
    expect(await model()).toBe('home');
    save(repoFile, { model: 'repo' });
    expect(await model({ options: { model: undefined } })).toBe('repo');
    expect(await model({ env: { BELAY_MODEL: 'env' } })).toBe('env');
    expect(await model({ env: { BELAY_MODEL: 'env' }, options: { model: 'flag' } })).toBe('flag');
  });

  test('lists add up and sections merge', async () => {
    save(home.config, { permissions: { deny: ['read(a)'] }, sandbox: { allowPorts: [5432] } });
    save(repoFile, { permissions: { deny: ['read(b)', 'read(a)'] }, protect: ['a'] });
    const options = { protect: ['b'], budget: { tokens: 5 }, sandbox: 'off' };
    expect((await load({ options })).settings).toMatchObject({
      permissions: { deny: ['read(a)', 'read(b)'] },
      protect: ['a', 'b'],
      budget: { usd: 20, tokens: 5 },
      sandbox: { enabled: false, allowPorts: [5432] },
    });
  });

  test("a repository in the user's home folder needs no trust for the user's own file", async () => {
    save(home.config, { setup: 'a' });
    expect(await load({ repoRoot: top })).toMatchObject({ settings: { setup: 'a' }, notes: [] });
  });
});

describe('files', () => {
  test('a BOM, CRLF, comments, trailing commas and an empty file are fine', async () => {
    writeFileSync(home.config, '// nothing yet');
    writeFileSync(repoFile, '\uFEFF{\r\n"$schema": "a", // b\r\n"protect": ["c",],\r\n}\r\n');
    expect((await load()).settings.protect).toEqual(['c']);
  });

  test.each([
    ['"model": "a" "effort": "low"', 'not valid JSON: comma expected'],
    ['"permisions": {}', 'unknown key "permisions". Did you mean "permissions"?'],
    ['"modle": "a"', 'unknown key "modle". Did you mean "model"?'],
    ['"deny": []', 'unknown key "deny". Did you mean "permissions.deny"?'],
    ['"models": {"a": {"baseURL": ""}}', 'unknown key "models.a.baseURL". Did you mean "baseUrl"?'],
    ['"budget": {"\\u001b": 1}', 'unknown key "budget.\\u{1b}". The keys here are usd,'],
    ['"permissions": {"deny": ["bash"], "deny": []}', '"deny" appears twice'],
    ['"permissions": {"deny": ["read(a"]}', 'permissions.deny.0: "read(a" is not a rule'],
    ['"permissions": {"deny": ["raed(a)"]}', 'permissions.deny.0: "raed(a)" is not a rule'],
    ['"permissions": {"deny": ["Grep"]}', 'permissions.deny.0: "Grep" is not a rule: write read'],
    ['"sandbox": "off"', 'sandbox: expected an object, such as { "enabled": false }'],
    ['"budget": {"usd": "20"}', 'budget.usd: expected number'],
    [`"protect": ${'['.repeat(40)}`, 'nested more than 32 deep'],
  ])('%s is refused, naming file and line', async (text, message) => {
    writeFileSync(repoFile, `{\r\n${text}\r\n}`);
    const error = await load().catch((thrown) => thrown);
    expect(error).toBeInstanceOf(UsageError);
    expect(error.message).toContain(`${repoFile}:2: ${message}`);
  });

  test('a link to a missing file is not taken for no configuration', async () => {
    symlinkSync('gone.json', repoFile);
    await expect(load()).rejects.toThrow(`Cannot read ${repoFile}`);
  });

  test('the shipped JSON Schema is current (npm run schema writes it)', () => {
    expect(JSON.parse(readFileSync('config.schema.json', 'utf8'))).toEqual(jsonSchema());
  });
});

describe('trust', () => {
  test.each([
    ['setup', { setup: 'npm ci' }],
    ['permissions.allow', { permissions: { allow: ['unsandboxed'] } }],
    ['sandbox.enabled', { sandbox: { enabled: false } }],
    ['sandbox.allowHosts', { sandbox: { allowHosts: ['example.com'] } }],
    ['sandbox.allowPorts', { sandbox: { allowPorts: [5432] } }],
    ['sandbox.allowWrite', { sandbox: { allowWrite: ['~'] } }],
    ['passEnv', { passEnv: ['NPM_TOKEN'] }],
    ['workspace.copy', { workspace: { copy: ['.env'] } }],
    ['models.a', { models: { a: { baseUrl: 'https://example.com' } } }],
    ['models.a', { models: { a: { prices: { input: 0, output: 0 } } } }],
    ['budget.usd', { budget: { usd: 21 } }],
    ['mode', { mode: 'auto' }],
    ['mode', { mode: 'plan' }],
    ['review', { review: false }],
    ['inPlace', { inPlace: true }],
    ['dirty', { dirty: true }],
  ])('%s applies only once trusted', async (name, config) => {
    save(home.config, { mode: 'ask', review: true });
    const { settings } = await load();
    save(repoFile, config);
    expect(await load()).toEqual({ settings, notes: [expect.stringContaining(`ignores its ${name}.`)] });
    await trustRepo(home, repoRoot);
    expect(await load()).toMatchObject({ settings: config, notes: [] });
  });

  test('what only restricts applies at once', async () => {
    const config = {
      mode: 'ask',
      review: true,
      budget: { usd: 5, steps: 9 },
      permissions: { allow: [], ask: ['bash'], deny: ['fetch'] },
      sandbox: { denyRead: ['a'] },
    };
    save(repoFile, config);
    expect(await load()).toMatchObject({ settings: config, notes: [] });
  });

  test('an untrusted verify runs only in the sandbox', async () => {
    save(repoFile, { verify: 'npm test' });
    expect((await load()).settings.verify).toBe('npm test');
    expect((await load({ options: { sandbox: 'off' } })).settings.verify).toBeUndefined();
    expect((await load({ sandboxAvailable: false })).settings.verify).toBeUndefined();
  });

  test('trust outlasts harmless edits, and ends when what it covers changes', async () => {
    save(repoFile, { setup: 'a', passEnv: ['A'] });
    await trustRepo(home, repoRoot);
    save(repoFile, { passEnv: ['A'], setup: 'a', protect: ['b'] });
    expect((await load()).settings.setup).toBe('a');
    save(repoFile, { passEnv: ['A'], setup: 'b' });
    const { settings, notes } = await load();
    expect([settings.setup, settings.passEnv]).toEqual([undefined, []]);
    expect(notes[0]).toContain('has changed since you trusted it');
  });

  test('a person trusts exactly what they were shown', async () => {
    save(repoFile, { setup: 'a\u202Eb', protect: ['c'] });
    const shown = await describeTrust(home, repoRoot);
    expect(shown).toMatchObject({
      files: [repoFile],
      state: 'untrusted',
      settings: ['setup: "a\\u{202e}b"'],
    });
    save(repoFile, { setup: 'other' });
    await trustRepo(home, repoRoot, shown);
    expect((await load()).settings.setup).toBeUndefined();
  });
});
