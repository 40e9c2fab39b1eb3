import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { fixedPrompt } from '../../../activities/conversation/prompt/system.ts';
import { BUILT_IN_ROLES, PLANNER } from '../../../activities/session/roles.ts';
import { hasHooks } from '../../../activities/session/settings/hooks.ts';
import { settingsSchema } from '../../../activities/session/settings/index.ts';
import { TOOLS, toolsFor } from '../../../activities/tools/index.ts';
import { tool } from '../../../activities/tools/tool.ts';
import { kindOf } from '../../../src/acp/content.ts';
import { readConfig } from '../../../src/config/file.ts';
import { loadRoles } from '../../../src/launch/roles.ts';
import { makeFolder } from '../../support/repo.ts';

const [explorer] = BUILT_IN_ROLES;

const specOf = (role, settings = {}) => ({
  kind: 'unit',
  settings: settingsSchema.parse(settings),
  workspace: {},
  roles: [],
  depth: 0,
  role,
});
const namesFor = (role) => toolsFor(specOf(role)).map(({ name }) => name);

async function agentListing(tools) {
  const folder = makeFolder();
  mkdirSync(join(folder, '.belay/agents'), { recursive: true });
  writeFileSync(
    join(folder, '.belay/agents/a.md'),
    `---\ndescription: An agent\ntools: ${tools}\n---\nWork.`,
  );
  return (await loadRoles([folder], settingsSchema.parse({}), () => undefined)).roles[0];
}

function configDenying(rule) {
  const path = join(makeFolder(), 'config.json');
  writeFileSync(path, JSON.stringify({ permissions: { deny: [rule] } }));
  return readConfig(path);
}

test('a new tool needs only its definition and its line in the list', async () => {
  const notebook = tool({
    name: 'notebook',
    description: 'Edit a cell.',
    input: z.strictObject({}),
    claudeName: 'NotebookEdit',
    aliases: ['Jupyter'],
    category: 'edit',
    ruleKind: 'edit',
    toolsets: ['research'],
    comesWith: 'write',
    changesFiles: true,
    guidelines: ['Edit notebooks by cell.'],
  });
  TOOLS.push(notebook);
  try {
    expect(namesFor(explorer)).toContain('notebook');
    expect(namesFor(PLANNER)).not.toContain('notebook');
    expect(await agentListing('Jupyter')).toMatchObject({ tools: ['notebook'], readOnly: false });
    expect((await agentListing('Write')).tools).toEqual(['write', 'notebook']);
    const hooks = { PreToolUse: [{ matcher: 'NotebookEdit', hooks: [{ command: 'true' }] }] };
    expect(hasHooks(specOf(undefined, { hooks }).settings.hooks, notebook)).toBe(true);
    expect(kindOf('notebook')).toBe('edit');
    expect(fixedPrompt(specOf())).toContain('\n- Edit notebooks by cell.\n');
    await expect(configDenying('NotebookEdit(*.ipynb)')).rejects.toThrow(
      'write edit in place of NotebookEdit',
    );
  } finally {
    TOOLS.pop();
  }
});

test('a built-in role has the tools of its toolset, and a stored role those that it lists', () => {
  expect(namesFor(explorer)).toEqual(['read', 'glob', 'grep', 'lsp', 'bash', 'diff', 'skill', 'search']);
  expect(namesFor(PLANNER)).toEqual(['read', 'glob', 'grep', 'lsp', 'bash', 'propose_units']);
  expect(namesFor({ name: 'explorer', readOnly: true, tools: ['grep', 'read'] })).toEqual(['read', 'grep']);
});

test.each([
  ['Read, WebFetch, TodoWrite, AskUserQuestion, Mine', ['read', 'fetch', 'todo', 'ask', 'mine'], true],
  ['MultiEdit', ['edit'], false],
  ['Task', ['delegate'], false],
  ['Bash', ['bash', 'job'], false],
  ['mcp__Db__query', ['mcp__Db__query'], false],
])("an agent file may list %s by Claude Code's names", async (listed, tools, readOnly) => {
  expect(await agentListing(listed)).toMatchObject({ tools, readOnly });
});

test.each([
  ['Grep', 'read in place of Grep'],
  ['glob(src/**)', 'read in place of glob'],
  ['search', 'read in place of search'],
  ['ast_grep', 'read in place of ast_grep'],
  ['MultiEdit(a)', 'edit in place of MultiEdit'],
  ['WebFetch(domain:example.com)', 'fetch in place of WebFetch'],
])('the rule %s, which would never match, is refused with the fix', async (rule, fix) => {
  await expect(configDenying(rule)).rejects.toThrow(
    `:1: permissions.deny.0: "${rule}" is not a rule: write ${fix}`,
  );
});

test.each(['Write(a)', 'my_tool', 'mcp__db'])('the rule %s is accepted', async (rule) => {
  expect(await configDenying(rule)).toEqual({ permissions: { deny: [rule] } });
});
