import { lstat, readFile, stat } from 'node:fs/promises';
import * as jsonc from 'jsonc-parser';
import type * as z from 'zod';
import type { ConfigFile } from '../../activities/session/settings/index.ts';
import { UsageError, ifExists, messageOf } from '../../activities/system/errors.ts';
import { explain, printable } from './explain.ts';
import { checkedPermissions } from './rules.ts';
import { fileSchema } from './schema.ts';

const MAX_BYTES = 1024 * 1024;
const MAX_NESTING = 32;
const MAX_PROBLEMS_SHOWN = 10;

const checkedFile = fileSchema.extend({ permissions: checkedPermissions });

interface Problem {
  offset: number;
  message: string;
}

/** What a config file says, with no defaults filled in. A missing file says nothing; a broken one throws. */
export async function readConfig(path: string): Promise<ConfigFile> {
  const config = (await readJson(path, checkedFile)) ?? {};
  return Object.fromEntries(Object.entries(config).filter(([key]) => key !== '$schema'));
}

/** The file as it was written, once it has passed the schema. Undefined if it is missing or empty. */
export async function readJson<Schema extends z.ZodType>(
  path: string,
  schema: Schema,
): Promise<z.input<Schema> | undefined> {
  const text = await readText(path).catch((error: unknown) => {
    throw new UsageError(`Cannot read ${path}: ${messageOf(error)}. Fix it or remove it.`);
  });
  const refuse = (problems: Problem[]): never => {
    const lines = problems.slice(0, MAX_PROBLEMS_SHOWN).map(({ offset, message }) => {
      const line = text.slice(0, offset).split(/\r\n?|\n/).length;
      return `${path}:${line}: ${printable(message)}`;
    });
    throw new UsageError(lines.join('\n'));
  };

  const tooDeep = findTooDeep(text);
  if (tooDeep) refuse([tooDeep]);

  const errors: jsonc.ParseError[] = [];
  const tree = jsonc.parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  // Later syntax errors mostly follow from the first.
  if (errors[0]) refuse([syntaxProblem(errors[0], text)]);
  if (!tree) return undefined;

  const value: unknown = jsonc.getNodeValue(tree);
  const problems = duplicateKeys(tree);
  const { error } = await schema.safeParseAsync(value);
  for (const { path, message } of error?.issues.flatMap(explain) ?? []) {
    const node = jsonc.findNodeAtLocation(tree, path) ?? jsonc.findNodeAtLocation(tree, path.slice(0, -1));
    problems.push({ offset: node?.offset ?? 0, message });
  }
  if (problems.length > 0) refuse(problems.sort((a, b) => a.offset - b.offset));

  return value as z.input<Schema>;
}

async function readText(path: string): Promise<string> {
  // Use lstat, so that a broken symlink is an error and not a missing file: its rules were meant to apply.
  if (!(await ifExists(lstat(path)))) return '';
  const file = await stat(path);
  if (!file.isFile()) throw new Error('it is not a file');
  if (file.size > MAX_BYTES) throw new Error('it is larger than 1 MiB');
  return new TextDecoder('utf-8', { fatal: true }).decode(await readFile(path));
}

/** The parser is recursive, so this is checked first. */
function findTooDeep(text: string): Problem | undefined {
  const scanner = jsonc.createScanner(text, true);
  for (let depth = 0; scanner.getPosition() < text.length;) {
    scanner.scan();
    const offset = scanner.getTokenOffset();
    if (/[[{]/.test(text.charAt(offset))) depth++;
    if (/[\]}]/.test(text.charAt(offset))) depth = Math.max(0, depth - 1);
    if (depth > MAX_NESTING) return { offset, message: `nested more than ${MAX_NESTING} deep` };
  }
  return undefined;
}

function syntaxProblem({ error, offset }: jsonc.ParseError, text: string): Problem {
  const name = jsonc.printParseErrorCode(error);
  const words = name.replace(/\B[A-Z]/g, ' $&').toLowerCase();
  const found =
    name === 'InvalidSymbol' ? ` at "${text.charAt(offset)}"; text goes in straight double quotes` : '';
  return { offset, message: `not valid JSON: ${words}${found}` };
}

/** JSON lets the last of two equal keys win, which would drop a list of `deny` rules in silence. */
function duplicateKeys({ type, children = [] }: jsonc.Node): Problem[] {
  const seen = new Set<unknown>();
  const problems: Problem[] = [];
  for (const property of type === 'object' ? children : []) {
    const key: unknown = property.children?.[0]?.value;
    const message = `${JSON.stringify(key)} appears twice. Merge the two.`;
    if (seen.has(key)) problems.push({ offset: property.offset, message });
    seen.add(key);
  }
  return [...problems, ...children.flatMap(duplicateKeys)];
}
