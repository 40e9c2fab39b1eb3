import * as z from 'zod';
import { type RuleKind, ruleProblem, toolNamedBy } from '../../activities/permissions/rule.ts';
import { settingsSchema } from '../../activities/session/settings/index.ts';

/** A permission rule in a config file. One such as `grep(src/**)` is refused, since it would silently do nothing. */
const rule = z.string().superRefine(async (text, context) => {
  const message = ruleProblem(text, await ruleKindOf(toolNamedBy(text)));
  if (message) context.addIssue({ code: 'custom', message });
});

const rules = z.array(rule).optional();

/** Also checks rules against the tools. The settings' own schema cannot, because it is in a layer below them. */
export const checkedPermissions = settingsSchema.shape.permissions
  .unwrap()
  .extend({ allow: rules, ask: rules, deny: rules })
  .optional();

async function ruleKindOf(tool: string | undefined): Promise<RuleKind | undefined> {
  // The tools are slow to load, so skip them for the usual rules, which cannot name a built-in one.
  if (tool === undefined || tool.startsWith('mcp__')) return undefined;
  const { findTool } = await import('../../activities/tools/index.ts');
  return findTool(tool)?.ruleKind;
}
