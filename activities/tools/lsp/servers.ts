import { existsSync } from 'node:fs';
import { dirname, extname, join, relative } from 'node:path';
import { isInside } from '../../permissions/paths.ts';
import type { Settings } from '../../session/settings/index.ts';
import { packageFile } from '../../system/home.ts';
import type { FileContext } from '../tool.ts';
import { planGoMove, planPythonMove, planRustMove, type MovePlanner } from './move-planners.ts';
import type { Server } from './protocol.ts';

export interface KnownServer extends Server {
  /** What to do if it is missing. */
  install: string;
  /** For a server that cannot update imports itself, or not always. */
  planMove?: MovePlanner;
}

const TYPESCRIPT: KnownServer = {
  name: 'TypeScript',
  command: 'tsserver',
  args: [],
  languages: {
    ...languageOf('typescript', ['.ts', '.mts', '.cts']),
    ...languageOf('javascript', ['.js', '.mjs', '.cjs']),
    '.tsx': 'typescriptreact',
    '.jsx': 'javascriptreact',
  },
  projectFiles: String.raw`[tj]sconfig.*\.json|package(-lock)?\.json|(yarn|bun)\.lock|pnpm-lock\.yaml`,
  install:
    "It needs the repository's own typescript package. Run `npm install --no-save typescript`, or the like.",
};

const BUILT_IN: KnownServer[] = [
  TYPESCRIPT,
  {
    name: 'pyright',
    command: 'pyright-langserver',
    args: ['--stdio'],
    languages: languageOf('python', ['.py', '.pyi']),
    projectFiles: String.raw`pyrightconfig\.json|pyproject\.toml|requirements.*\.txt|(uv|poetry)\.lock`,
    dialect: 'pyright',
    planMove: planPythonMove,
    install: 'The user can install it with `npm install --global pyright`.',
  },
  {
    name: 'gopls',
    command: 'gopls',
    args: [],
    languages: { '.go': 'go' },
    projectFiles: String.raw`go\.(mod|sum|work)`,
    initializationOptions: { pullDiagnostics: true },
    planMove: planGoMove,
    install: 'The user can install it with `go install golang.org/x/tools/gopls@latest`.',
  },
  {
    name: 'rust-analyzer',
    command: 'rust-analyzer',
    args: [],
    languages: { '.rs': 'rust' },
    projectFiles: String.raw`Cargo\.(toml|lock)`,
    initializationOptions: { checkOnSave: false },
    dialect: 'rust-analyzer',
    planMove: planRustMove,
    install: 'The user can install it with `rustup component add rust-analyzer rust-src`.',
  },
];

/** The server for a file. One in the configuration comes before a built-in one. */
export function serverFor(path: string, { lsp }: Settings): KnownServer | undefined {
  const configured = Object.entries(lsp).map(([name, { extensions, ...rest }]): KnownServer => {
    const languages = languageOf(
      name,
      extensions.map((one) => one.toLowerCase().replace(/^\*?\.?/, '.')),
    );
    return { name, ...rest, languages, install: `The user can check lsp.${name} in the configuration.` };
  });
  return [...configured, ...BUILT_IN].find(({ languages }) => extname(path).toLowerCase() in languages);
}

/**
 * How to run `server` for the file at `path`, in a workspace that it sees at `seenAt`. TypeScript is the version that
 * the file's own package has installed. Undefined if there is none.
 */
export async function launchOf(
  server: KnownServer,
  path: string,
  seenAt: string,
  context: FileContext,
): Promise<Server | undefined> {
  if (server !== TYPESCRIPT) return server;
  const found = await findTypeScript(dirname(path), context);
  if (!found) return undefined;
  const seen = join(seenAt, relative(context.root, found));
  // From version 7 on it speaks the protocol itself.
  if (!existsSync(join(found, 'lib/tsserver.js')))
    return { ...server, command: process.execPath, args: [join(seen, 'bin/tsc'), '--lsp', '--stdio'] };
  return {
    ...server,
    command: process.execPath,
    args: [packageFile('dist/typescript-language-server.mjs'), '--stdio'],
    dialect: 'tsserver',
    initializationOptions: {
      disableAutomaticTypingAcquisition: true,
      // The syntax server would answer while the project loads, from the open files alone.
      tsserver: { path: join(seen, 'lib/tsserver.js'), useSyntaxServer: 'never', useClientFileWatcher: true },
    },
  };
}

async function findTypeScript(folder: string, context: FileContext): Promise<string | undefined> {
  if (!isInside(context.root, folder)) return undefined;
  const candidate = await context.resolve(join(folder, 'node_modules/typescript'));
  return existsSync(candidate) ? candidate : findTypeScript(dirname(folder), context);
}

function languageOf(id: string, extensions: string[]): Record<string, string> {
  return Object.fromEntries(extensions.map((extension) => [extension, id]));
}
