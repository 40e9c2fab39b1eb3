// The hidden files and folders of a user's home are closed, except for what is named here. A list of the places
// that hold credentials would always be short.
import { basename, delimiter, dirname, isAbsolute, join, relative } from 'node:path';
import type { Environment } from '../system/home.ts';

const inFolder = (folder: string, names: string): string[] =>
  names.split(' ').map((name) => join(folder, name));

/** Programs, their downloads, and files that choose a version. */
export const TOOLS_IN_HOME = [
  ...inFolder(
    '',
    '.asdf .fnm .ghcup .goenv .jdks .jenv .linuxbrew .nix-profile .nodenv .nvm .opam .pyenv .rbenv',
  ),
  ...inFolder('', '.rustup .rvm .sdkman .swiftly .virtualenvs .volta'),
  ...inFolder('', '.node-version .nvmrc .python-version .ruby-version .tool-versions'),
  ...inFolder('', '.gitattributes .gitignore .gitignore_global .config/git/attributes .config/git/ignore'),
  ...inFolder('.local', 'bin lib pipx state/fnm_multishells state/mise state/nix'),
  ...inFolder('.local/share', 'fnm gem mamba mise pipx pnpm pypoetry uv/python uv/tools virtualenvs'),
  ...inFolder('.cache', 'Cypress ms-playwright puppeteer pypoetry/virtualenvs'),
  ...inFolder('.bun', 'bin install'),
  ...inFolder('.yarn', 'berry bin'),
  ...[
    '.cargo/bin',
    '.conda/envs',
    '.deno/bin',
    '.gem/ruby',
    '.gradle/jdks',
    '.m2/toolchains.xml',
    '.nuget/packages',
  ],
];

/** Folders that hold credentials or other programs' files beside a `bin`. */
const MIXED = /^(\.(bun|cache|cargo|config|deno|docker|gem|local|rd|yarn)|\.local\/share|)$/;

const TOOL_VARIABLES =
  /^(VIRTUAL_ENV|CONDA_PREFIX|JAVA_HOME|GOROOT|RUSTUP_HOME|PYENV_ROOT|NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR)|GIT_SSL_CAINFO|\w+_CA_BUNDLE)$/;

/** What commands may read of `userHome`, and the tools that the environment leads to, wherever they are. */
export function toolPaths(userHome: string, env: Environment): string[] {
  const named = Object.entries(env).flatMap(([name, value = '']) => (TOOL_VARIABLES.test(name) ? value : []));
  const onPath = (env.PATH?.split(delimiter) ?? []).flatMap((folder) => {
    const parent = dirname(folder);
    // A program's libraries are beside its `bin`.
    const isOwn = /^(bin|shims)$/.test(basename(folder)) && !MIXED.test(relative(userHome, parent));
    if (!isOwn) return folder;
    // A tool's own hidden folder may hold its credentials too.
    const isTop = dirname(parent) === userHome && isHiddenInHome(userHome, parent);
    return isTop
      ? inFolder(parent, 'bin shims lib lib64 libexec include share pkg src versions pyvenv.cfg')
      : parent;
  });
  const paths = [...TOOLS_IN_HOME.map((path) => join(userHome, path)), ...named, ...onPath];
  // `/bin` on the PATH must not open `/`, and the home with it.
  const holdsHome = (path: string): boolean => !relative(path, userHome).startsWith('..');
  return [...new Set(paths)].filter(
    (path) => isAbsolute(path) && !holdsHome(path) && !MIXED.test(relative(userHome, path)),
  );
}

/** Whether `path` is one of the home's hidden files, or in one of its hidden folders. */
export function isHiddenInHome(userHome: string, path: string): boolean {
  return path.startsWith(`${userHome}/.`);
}
