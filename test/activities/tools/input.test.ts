import fc from 'fast-check';
import * as z from 'zod';
import { settingsSchema } from '../../../activities/session/settings/index.ts';
import { asSessionTool } from '../../../activities/tools/external/tool.ts';
import { findTool, summarizeCall, toolSchemas } from '../../../activities/tools/index.ts';
import { parseInput } from '../../../activities/tools/input.ts';
import { skillsCalled } from '../../../activities/tools/session/skill.ts';

const spec = { kind: 'root', settings: settingsSchema.parse({}), workspace: {}, roles: [], depth: 0 };

function parse(tool, given) {
  const parsed = parseInput(typeof tool === 'string' ? findTool(tool) : tool, given);
  return parsed.problem ?? parsed.input;
}

const replacement = { path: 'a', old_string: 'x', new_string: '' };
const active = { items: [{ text: 'Fix', status: 'active' }] };

test.each([
  ['read', { file_path: 'a', offset: 0 }, { path: 'a', offset: 1 }],
  ['read', { command: 'view', path: 'a', view_range: [3, 5] }, { path: 'a', offset: 3, limit: 3 }],
  ['read', { filePath: 'a', view_range: '[3, -1]' }, { path: 'a', offset: 3 }],
  ['read', { path: 'a', end_line: '45', start_line: 10 }, { path: 'a', offset: 10, limit: 36 }],
  ['lsp', { action: 'rename', file_path: 'a', new_name: 'b' }, { action: 'rename', path: 'a', to: 'b' }],
  ['write', { path: 'a', file_text: 'null' }, { path: 'a', content: 'null' }],
  [
    'edit',
    { filePath: 'a', oldString: 'x', newString: '', replaceAll: 'True' },
    { ...replacement, replace_all: true },
  ],
  ['edit', { path: 'a', old_str: 'x', new_str: '' }, replacement],
  ['edit', { path: 'a', edits: [{ oldText: 'x', newText: '' }] }, replacement],
  [
    'grep',
    {
      pattern: '1',
      output_mode: 'content',
      '-n': true,
      '-i': true,
      '-A': '2',
      head_limit: 5,
      include: '*.ts',
    },
    { pattern: '1', output: 'lines', ignore_case: true, after: 2, limit: 5, glob: '*.ts' },
  ],
  ['grep', { pattern: 'x', output_mode: 'files_with_matches' }, { pattern: 'x', output: 'files' }],
  [
    'bash',
    { command: 'ls', description: 'List', timeout: '1500', run_in_background: 'false' },
    { command: 'ls', timeout_s: 1.5, background: false },
  ],
  ['bash', { cmd: '["a"]', dangerouslyDisableSandbox: true }, { command: '["a"]', unsandboxed: true }],
  ['bash', { command: ['bash', '-lc', 'a | b'], workdir: '.' }, { command: 'a | b' }],
  ['bash', { command: ['echo', '$a; b'] }, { command: expect.stringMatching(/^'?echo'? '\$a; b'$/) }],
  ['job', { task_id: 'job-1', block: true, timeout: 2000 }, { id: 'job-1', action: 'wait', timeout_s: 2 }],
  ['todo', { todos: [{ content: 'Fix', activeForm: 'Fixing', status: 'in_progress' }] }, active],
  ['todo', { plan: '[{"step": "Fix", "status": "in_progress"}]' }, active],
  ['delegate', { subagent_type: 'x', prompt: 'Look', description: 'A look' }, { agent: 'x', task: 'Look' }],
  ['fetch', { url: 'https://a.example', prompt: 'Sum up' }, { url: 'https://a.example' }],
  [
    'ask',
    { questions: [{ question: 'Which?', header: 'Db', options: [{ label: 'A', description: 'fast' }] }] },
    { question: 'Which?', options: ['A: fast'] },
  ],
  ['read', { path: null, file_path: 'a', offset: 'null', limit: '2', column: null }, { path: 'a', limit: 2 }],
  ['grep', { pattern: 'x', paths: ['a', 'b'] }, { pattern: 'x', path: ['a', 'b'] }],
  ['grep', { pattern: 'x', path: '["a", "b"]' }, { pattern: 'x', path: ['a', 'b'] }],
  ['grep', { pattern: 'x', paths: '[1]', path: null }, { pattern: 'x', path: '[1]' }],
  ['grep', { pattern: 'x', limit: '2', head_limit: 2 }, { pattern: 'x', limit: 2 }],
  ['propose_units', { units: '[{"name": "1", "after": null}]' }, { units: [{ name: '1' }] }],
])('%s takes %j', (tool, given, input) => expect(parse(tool, given)).toEqual(input));

test.each([
  ['read', { path: 'a', file_path: 'b' }, 'path and file_path contradict each other. Give only path.'],
  ['grep', { pattern: 'x', path: 'a', paths: ['b'] }, 'path and paths contradict'],
  ['grep', { pattern: 'x', paths: [] }, 'must list 1 to 50 paths'],
  ['bash', { command: 'a', timeout: 5, timeout_s: 5 }, 'timeout and timeout_s contradict'],
  ['read', { path: 'a', pages: '1' }, /"pages"\nValid keys: path, offset\?, limit\?, column\?\.$/],
  ['read', { path: 'a', constructor: 1 }, '"constructor"'],
  ['read', { path: 'a', limit: '' }, 'expected number'],
  ['write', { path: 'a', content: null }, 'at content'],
  ['write', { path: 'a', content: { a: 1 } }, 'expected string'],
  ['bash', { command: 'rm x', workdir: 'sub' }, 'Begin the command with cd'],
  ['bash', { command: 'a', background: 'no' }, 'expected boolean'],
  ['edit', { path: 'a', edits: [1, 2].map(() => ({ oldText: 'x', newText: '' })) }, 'one call for each edit'],
  ['todo', { todos: [{ content: 'a', status: 'cancelled' }] }, 'Valid keys: items: [{text, status}].'],
  ['check', { file_path: 'a' }, /"file_path"\nValid keys: none/],
])('%s refuses %j, and says why', (tool, given, why) => expect(parse(tool, given)).toMatch(why));

test('a string is never altered, whatever it looks like', () => {
  fc.assert(
    fc.property(fc.oneof(fc.json(), fc.constantFrom('null', 'True', ' 2')), (content) => {
      expect(parse('write', { file_path: 'a', content })).toEqual({ path: 'a', content });
      expect(parse('ast_grep', { pattern: 'a', rewrite: content })).toEqual({
        pattern: 'a',
        rewrite: content,
      });
    }),
    { seed: 1 },
  );
});

test('a new tool gets plain values and the names for a path without declaring them', () => {
  const tool = { name: 'new', input: z.strictObject({ path: z.string(), line: z.int().optional() }) };
  expect(parse(tool, { file_path: 'a', line: '3' })).toEqual({ path: 'a', line: 3 });
});

test('an external tool gets plain values where its schema allows no other reading, and no synonyms', () => {
  const properties = {
    path: { type: 'string' },
    id: { type: 'integer' },
    either: { anyOf: [{ type: 'string' }, { type: 'number' }] },
    clear: { type: ['number', 'null'] },
    any: {},
    tree: { $ref: '#/$defs/tree' },
    loop: { $ref: '#/properties/loop' },
  };
  const $defs = { tree: { type: 'object', properties: { n: { type: 'number' }, next: properties.tree } } };
  const tool = asSessionTool({ offer: { input_schema: { type: 'object', properties, $defs } } });
  const kept = { file_path: 'a', id: '12345678901234567890', either: '2', clear: null, any: '2', loop: '2' };
  expect(parse(tool, { ...kept, path: null, tree: '{"next": {"n": "2"}}' })).toEqual({
    ...kept,
    tree: { next: { n: 2 } },
  });
});

test('summaries and the list of loaded skills go by the call as it runs', () => {
  expect(summarizeCall(spec, { name: 'read', input: { file_path: 'a', offset: '2' } }).summary).toBe(
    'read a:2',
  );
  expect(skillsCalled([{ name: 'skill', input: { skill: '/Deploy' } }])).toEqual(['deploy']);
});

test("Claude Code's Explore is the explorer, unless the user has an agent of that name", () => {
  const call = { name: 'delegate', input: { subagent_type: 'Explore', prompt: 'Look' } };
  const roles = [{ name: 'explorer', readOnly: true }];
  expect(summarizeCall({ ...spec, roles }, call).readOnly).toBe(true);
  expect(summarizeCall({ ...spec, roles: [...roles, { name: 'Explore' }] }, call).readOnly).toBe(false);
});

test('the model is shown no synonym', () => {
  const schemas = toolSchemas(spec);
  expect(JSON.stringify(schemas)).not.toMatch(/file_path|todos|in_progress|output_mode/);
  expect(schemas.find(({ name }) => name === 'todo').input_schema.properties.items.items).toEqual({
    type: 'object',
    properties: { text: { type: 'string' }, status: { type: 'string', enum: ['pending', 'active', 'done'] } },
    required: ['text', 'status'],
  });
});
