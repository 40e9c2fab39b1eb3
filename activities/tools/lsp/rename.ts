import type { SessionContext } from '../session/context.ts';
import { ToolError, type ToolResult } from '../tool.ts';
import { toChanges } from './changes.ts';
import type { LanguageClient } from './client.ts';
import { findJoints, passesJoint, renameReferences } from './commonjs.ts';
import type { QuestionOf, Refactoring } from './protocol.ts';
import { describeEdits, listClashes, listLeftovers } from './report.ts';
import { filesMentioning, findSymbol, findTarget, relatedAmong } from './target.ts';
import type { Input } from './tool.ts';

export async function rename(input: Input, context: SessionContext): Promise<ToolResult> {
  const { to } = input;
  if (!to || !/^[#\p{ID_Start}_$][\p{ID_Continue}$#]*[?!]?$/u.test(to))
    throw new ToolError('rename needs to, the new name alone. To rename a file, use move.');
  const target = await findTarget(input.path, context);
  const symbol = await findSymbol(target, input);
  const [{ name }, { client }] = [symbol, target];
  if (name === to) throw new ToolError(`It is named ${to} already.`);
  const mentioning = await filesMentioning([name], context);
  const related = relatedAmong(mentioning, target, context);
  const refactoring = await planRename(client, { ...symbol, to, related }, context);
  const changes = await toChanges(refactoring, context);
  if (changes.length === 0)
    throw new ToolError(
      `The server cannot rename ${name} there. It may be in a string or a comment, or belong to a dependency.`,
    );
  const codeFirst = mentioning.toSorted((a, b) => Number(client.serves(b)) - Number(client.serves(a)));
  const text = [
    `Renamed ${name} to ${to}: ${describeEdits(refactoring, context)}`,
    ...refactoring.moves.map((moved) => `Moved ${moved.from} to ${moved.to}.`),
    ...listClashes(to, changes, context),
    ...(await listLeftovers(name, codeFirst, changes, context)),
  ];
  return { text: text.join('\n'), changes };
}

async function planRename(
  client: LanguageClient,
  { to, ...question }: QuestionOf<'rename'>,
  context: SessionContext,
): Promise<Refactoring> {
  const joints = await findJoints(question.name, question.related, context);
  const references = joints.length > 0 ? await client.ask('references', { ...question, joints }) : [];
  return passesJoint(references, joints)
    ? renameReferences(references, question.name, to, context)
    : client.ask('rename', { ...question, to });
}
