import { describeMode } from '../../../activities/conversation/prompt/changes.ts';
import { skillsSection } from '../../../activities/conversation/prompt/skills.ts';
import { fixedPrompt } from '../../../activities/conversation/prompt/system.ts';
import { listSkills } from '../../../activities/knowledge/skills/catalog.ts';
import { BUILT_IN_ROLES } from '../../../activities/session/roles.ts';
import { settingsSchema } from '../../../activities/session/settings/index.ts';
import { toolSchemas } from '../../../activities/tools/index.ts';
import { countTokens } from '../../../src/testing/prompt.ts';
import { makeFolder } from '../../support/repo.ts';

const spec = (settings = {}, more = {}) => ({
  kind: 'root',
  settings: settingsSchema.parse(settings),
  workspace: { inPlace: settings.inPlace ?? false },
  sandbox: 'on',
  roles: BUILT_IN_ROLES,
  depth: 0,
  ...more,
});

const SESSIONS = {
  root: spec(),
  'plan-mode': spec({ mode: 'plan' }),
  'in-place': spec({ inPlace: true, mode: 'ask' }),
  subagent: spec({ mode: 'plan' }, { kind: 'subagent', role: BUILT_IN_ROLES[0], depth: 1 }),
};

async function systemOf(session) {
  const { skills } = await listSkills(undefined, makeFolder());
  return `${fixedPrompt(session)}\n\n${skillsSection(skills)}`;
}

test.each(Object.keys(SESSIONS))('the prompt of a %s session changes only on purpose', async (name) => {
  const session = SESSIONS[name];
  const tools = toolSchemas(session).map((tool) => tool.name);
  const parts = [
    await systemOf(session),
    `Tools: ${tools.join(', ')}`,
    describeMode(session, session.settings.mode),
  ];
  expect(parts.join('\n\n')).toMatchSnapshot();
});

test('with all of its tools, the fixed prompt of a session takes under 2,800 tokens', async () => {
  const session = spec({ mode: 'plan', verify: 'npm test' });
  const tools = toolSchemas(session).map(
    (tool) => tool.name + tool.description + JSON.stringify(tool.input_schema),
  );
  const tokens = [await systemOf(session), ...tools].reduce((sum, text) => sum + countTokens(text), 0);
  expect(tokens).toBeLessThan(2800);
});
