import * as z from 'zod';
import type { Access } from '../../permissions/access.ts';
import { hasHooks } from '../../session/settings/hooks.ts';
import { argument, wholeNumber } from '../files/paths.ts';
import { sessionTool, type SessionTool } from '../session/context.ts';
import { move } from './move.ts';
import { definition, diagnostics, outline, references } from './navigate.ts';
import { rename } from './rename.ts';
import { serverFor } from './servers.ts';

const ACTIONS = { definition, references, outline, diagnostics, rename, move };

const schema = z.strictObject({
  action: z.enum(['definition', 'references', 'outline', 'diagnostics', 'rename', 'move']),
  path: argument,
  line: wholeNumber(1).optional(),
  symbol: argument.optional().describe('The name on that line'),
  to: argument.optional().describe('New name or path'),
});
export type Input = z.infer<typeof schema>;

export const lspTool: SessionTool<Input> = sessionTool({
  name: 'lsp',
  description:
    "Ask the language server (TypeScript, JavaScript, Python, Go, Rust). rename changes a symbol in all files and no namesake. move moves a file or folder and updates imports. diagnostics gives a file's or folder's type errors.",
  input: schema,
  synonyms: {
    operation: 'action',
    name: 'symbol',
    new_name: 'to',
    newName: 'to',
    new_path: 'to',
    destination: 'to',
  },
  category: 'search',
  ruleKind: 'read',
  toolsets: ['research', 'planning'],
  guidelines: ['To rename a symbol or move a file, use lsp.'],
  readOnly: false,
  readOnlyFor: (input, spec) => !changesFiles(input) && !hasHooks(spec.settings.hooks, lspTool),
  summary: ({ action, path, symbol, to }) =>
    `lsp ${action} ${symbol ? `${symbol} in ` : ''}${path}${to ? ` → ${to}` : ''}`,
  access(input, spec) {
    const { path } = input;
    const access: Access[] = [{ kind: 'read', path }];
    if (changesFiles(input)) access.push({ kind: 'write', path });
    // A server runs the repository's code. Where no sandbox holds it, it needs the permission of a command.
    if (spec.sandbox !== 'on') {
      const command = serverFor(path, spec.settings)?.command ?? 'language-server';
      access.push({ kind: 'command', command, unsandboxed: false });
    }
    return access;
  },
  run: (input, context) => ACTIONS[input.action](input, context),
});

function changesFiles({ action }: Input): boolean {
  return action === 'rename' || action === 'move';
}
