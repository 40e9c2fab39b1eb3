import { NOTHING_SPENT } from '../../../workflows/protocol/budget.ts';
import { policyOf } from '../../jobs/policy.ts';
import { listSkills } from '../../knowledge/skills/catalog.ts';
import type { Spec } from '../../session/spec.ts';
import type { Home } from '../../system/home.ts';
import { toolSchemas } from '../../tools/index.ts';
import { previewWorkspace } from '../../workspace/preview.ts';
import { describeBudget } from './budget.ts';
import { describeBase, describeMode, describeSession } from './changes.ts';
import {
  describeInstructions,
  foldersDownTo,
  readGeneralInstructions,
  readLocalInstructions,
} from './instructions/brief.ts';
import { mapRepository } from './map.ts';
import { skillsSection } from './skills.ts';
import { fixedPrompt } from './system.ts';

/** What a session with this spec would tell the model before its task, for people to read. */
export function renderPrompt(spec: Spec, home: Home): Promise<string> {
  const { settings } = spec;
  return previewWorkspace(spec.workspace, settings.dirty, async (workspace) => {
    const { repo } = workspace;
    const policy = await policyOf(
      { session: { spec: 'preview' }, spec: { ...spec, workspace }, home },
      'auto',
    );
    const general = await readGeneralInstructions(spec, policy);
    const cues = { folders: foldersDownTo(repo.subfolder), files: [], rules: [] };
    const { skills } = await listSkills(repo.root, spec.userHome);
    const tools = toolSchemas(spec).map(
      ({ name, description, input_schema }) => `${name}: ${description}\n${JSON.stringify(input_schema)}`,
    );
    const session = [
      ...describeSession(spec),
      repo.head && describeBase(repo.head),
      describeMode(spec, settings.mode),
      describeBudget(spec, { shared: settings.budget }, { own: NOTHING_SPENT, shared: NOTHING_SPENT }),
      repo.head && (await mapRepository(repo, repo.head, policy)),
    ];
    return [
      '=== System prompt ===',
      fixedPrompt(spec),
      skillsSection(skills),
      ...describeInstructions(general),
      '=== Tools ===',
      ...tools,
      '=== First note ===',
      session.filter(Boolean).join('\n'),
      ...describeInstructions(await readLocalInstructions(policy, general.given, cues)),
    ]
      .filter(Boolean)
      .join('\n\n');
  });
}
