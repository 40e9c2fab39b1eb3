import { join } from 'node:path';
import { hooksFor } from '../../../activities/session/settings/hooks.ts';
import { findTool } from '../../../activities/tools/index.ts';
import { belayHome } from '../../../activities/system/home.ts';
import { usableServers } from '../../../activities/tools/mcp/definitions.ts';
import { loadSettings } from '../../../src/config/load.ts';
import { revokeTrust, trustRepo } from '../../../src/config/trust.ts';
import { makeFolder, writeFiles } from '../../support/repo.ts';

let home, repoRoot;
beforeEach(() => {
  home = belayHome({ BELAY_HOME: makeFolder() });
  repoRoot = makeFolder();
});

const load = () => loadSettings({ home, repoRoot, options: {}, env: {} });
const servers = async () => (await load()).settings.mcpServers;
const saveServers = (mcpServers) => writeFiles(repoRoot, { '.mcp.json': JSON.stringify({ mcpServers }) });
const saveConfig = (config) => writeFiles(repoRoot, { '.belay/config.json': JSON.stringify(config) });

test("a repository's servers, tools and hooks apply only while it is trusted and unchanged", async () => {
  saveServers({ a: { command: 'a' } });
  saveConfig({ tools: ['t.mjs'], hooks: { Stop: [{ hooks: [{ command: 'x' }] }] } });
  const { settings, notes } = await load();
  expect([settings.mcpServers, settings.tools, settings.hooks.Stop]).toEqual([{}, [], []]);
  expect(notes).toEqual([
    expect.stringMatching(/\.mcp\.json.*mcpServers\.a, tools, hooks\.Stop.*belay trust/),
  ]);

  await trustRepo(home, repoRoot);
  expect(await servers()).toEqual({ a: { command: 'a' } });
  saveServers({ a: { command: 'b' } });
  expect(await servers()).toEqual({});
  await trustRepo(home, repoRoot);
  await revokeTrust(home, repoRoot);
  expect(await servers()).toEqual({});
});

test("in .mcp.json other programs' keys pass, and a faulty server is left out alone, with the cause", async () => {
  const good = { command: 'a', env: { PORT: 1 } };
  const mcpServers = {
    good: { ...good, autoApprove: [] },
    bad: { type: 'http' },
    slow: { url: 'u', timeout: 60 },
  };
  writeFiles(repoRoot, { '.mcp.json': `\uFEFF// ours\r\n${JSON.stringify({ mcpServers })}\r\n` });
  await trustRepo(home, repoRoot);
  expect(await servers()).toEqual({ good });
  expect((await load()).notes).toEqual([
    expect.stringMatching(/bad in .*\.mcp\.json is left out: needs a "url"/),
    expect.stringMatching(/slow in .* timeout: is in milliseconds/),
  ]);
});

test.each([
  ['{\n"mcpServers": {]', /\.mcp\.json:2: not valid JSON/],
  ['{"servers": {}}', /\.mcp\.json:1: .*"mcpServers"/],
])('a .mcp.json of %j stops nothing, and the cause is named', async (text, cause) => {
  writeFiles(repoRoot, { '.mcp.json': text });
  expect((await load()).notes).toEqual([expect.stringMatching(cause)]);
});

test("a server is left out if it is disabled, needs an unset variable, or asks for the model's key", () => {
  const needing = (text) => ({ command: 'x', args: [text] });
  const all = {
    off: { disabled: true },
    a: needing('${GONE}'),
    b: needing('${ANTHROPIC_API_KEY}'),
    c: needing('${GONE:-}'),
  };
  expect(usableServers(all, { ANTHROPIC_API_KEY: 'key' })).toEqual({
    usable: { c: all.c },
    notes: [expect.stringContaining('GONE, which is not set'), expect.stringContaining('never passes')],
  });
});

test("the user's own tool modules are found from their home", async () => {
  writeFiles(home.root, { 'config.json': '{"tools": ["mine.mjs"]}' });
  expect((await load()).settings.tools).toEqual([join(home.root, 'mine.mjs')]);
});

test.each([
  [{ preToolUse: [] }, /Did you mean "PreToolUse"/],
  [{ PreToolUse: [{ matcher: '(', hooks: [] }] }, /matcher: expected tool names/],
  [{ Stop: [{ hooks: [{ command: 'x', timout: 5 }] }] }, /Did you mean "timeout"/],
])('the hooks %j are refused', async (hooks, cause) => {
  saveConfig({ hooks });
  await expect(load()).rejects.toThrow(cause);
});

test.each([
  ['Edit|Write', 'write', true],
  ['Write', 'todo', false],
  ['WebFetch', 'fetch', true],
  ['mcp__db__.*', 'mcp__db__query', true],
  ['*', 'bash', true],
])('whether the matcher %s takes %s is %s', (matcher, tool, matches) => {
  expect(
    hooksFor([{ matcher, hooks: [{ command: 'x' }] }], findTool(tool) ?? { name: tool }).length > 0,
  ).toBe(matches);
});
