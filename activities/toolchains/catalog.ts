// All that Belay knows of each package manager. A new one is an entry here, and perhaps a line in home.ts.
import { delimiter, join } from 'node:path';
import type { Environment } from '../system/home.ts';

/** A cache of the user's, of which a workspace's private cache starts as a copy made of links. */
export interface Seed {
  from: string;
  /** Relative to the private cache. */
  to: string;
  /** A pattern for the files that the tool rewrites in place, which have to be real copies. */
  rewritten?: string;
  /** A pattern for the folders of which a part would be worse than none. */
  whole?: string;
  /** A pattern for what the tool can do without. */
  omitted?: string;
}

export interface Places {
  env: Environment;
  userHome: string;
  /** The workspace's private cache. */
  cache: string;
}

export interface Toolchain {
  name: string;
  /** A folder with a file of such a name is a project. Of toolchains in one `family`, the first takes it. */
  marker: RegExp;
  family: string;
  /** A project has to match this in one of its markers, or it has nothing to install. */
  declares?: RegExp;
  /** The files beside the marker that say what is installed. */
  inputs: RegExp;
  /** Where it installs, within the project. Without one, the tool fetches into its cache whenever it needs to. */
  folder?: string;
  /** Where `folder` is only the record of an install: one of these has to be there too. */
  links?: string[];
  /** Downloads, and runs as little code as the tool allows, since it has the user's credentials. */
  fetch?: string;
  /** Fails if the lock file lacks what the manifest asks for, where `fetch` would not. */
  locked?: string;
  /** Runs the install scripts, without credentials. */
  build?: string;
  /** Prints the addresses of its registries, or reaches them. Their names are the tool's business, not Belay's. */
  probe?: string;
  /** A later version of the tool, which works otherwise and is known only by the text of the marker. */
  successor?: { shownBy: RegExp; toolchain: Toolchain };
  seeds?(places: Places): Seed[];
  variables?(places: Places): Environment;
}

const SCRATCH = 'cd "$(mktemp -d "${TMPDIR:-/tmp}/probe.XXXXXX")"';
const QUIET = '>/dev/null 2>&1';

const javascript = {
  family: 'javascript',
  inputs:
    /^(package(-lock)?\.json|npm-shrinkwrap\.json|pnpm-(lock|workspace)\.yaml|yarn\.lock|.*\.(patch|prisma))$/,
  folder: 'node_modules',
  seeds: (places: Places): Seed[] => [
    { from: join(userCache(places), 'node/corepack'), to: 'node/corepack', rewritten: '\\.json$' },
  ],
};
const npm = {
  ...javascript,
  name: 'npm',
  build: 'npm rebuild && npm run prepare --if-present',
  probe: 'npm config get registry',
};
const modernYarn = {
  ...javascript,
  name: 'yarn',
  marker: /^\.yarnrc\.yml$/,
  folder: '.yarn/install-state.gz',
  links: ['node_modules', '.pnp.cjs', '.pnp.js'],
  fetch: 'yarn install --immutable --mode=skip-build',
  build: 'yarn rebuild',
  probe: 'yarn config get npmRegistryServer',
};
const python = {
  family: 'python',
  inputs: /^(uv\.lock|pyproject\.toml|setup\.(py|cfg)|requirements.*\.txt)$/,
  folder: '.venv',
};
const IN_VENV = '.venv/bin/python -m pip install --quiet';

export const TOOLCHAINS: Toolchain[] = [
  {
    ...javascript,
    name: 'pnpm',
    marker: /^pnpm-lock\.yaml$/,
    fetch: 'pnpm install --frozen-lockfile --ignore-scripts',
    build: 'pnpm rebuild --recursive',
    probe: 'pnpm config get registry',
    // Otherwise pnpm sees that it cannot link from its store, and makes another among the project's files.
    variables: ({ cache }) => ({
      npm_config_store_dir: pnpmStore(cache),
      pnpm_config_store_dir: pnpmStore(cache),
    }),
  },
  modernYarn,
  {
    ...javascript,
    name: 'yarn',
    marker: /^yarn\.lock$/,
    fetch: 'yarn install --frozen-lockfile --ignore-scripts',
    // Yarn 1 runs install scripts only as part of an install, for which it would need the downloads again.
    build: npm.build,
    probe: 'yarn config get registry; npm config get registry',
    successor: { shownBy: /^__metadata:/m, toolchain: modernYarn },
  },
  // Unlike `npm ci`, this keeps what is installed already.
  {
    ...npm,
    marker: /^(package-lock|npm-shrinkwrap)\.json$/,
    fetch: 'npm install --no-save --ignore-scripts --no-audit',
    locked:
      'npm ls --package-lock-only >/dev/null || { echo The lock file is out of date. Run npm install.; false; }',
  },
  { ...javascript, name: 'bun', marker: /^bun\.lockb?$/, probe: npm.probe },
  {
    ...npm,
    marker: /^package\.json$/,
    declares: /ependencies"\s*:\s*\{\s*"|"workspaces"/,
    fetch: 'npm install --no-save --no-package-lock --ignore-scripts --no-audit',
  },
  {
    ...python,
    name: 'uv',
    marker: /^uv\.lock$/,
    fetch: 'uv sync --frozen --inexact --no-install-workspace',
    build: 'uv sync --frozen --inexact',
    probe: `${SCRATCH} && echo wheel | uv pip compile --no-cache - ${QUIET}`,
    // `uv run` builds the project again in every copy of it, for which it needs the build backend.
    seeds: (places) => [
      {
        from:
          places.env.UV_CACHE_DIR || join(places.env.XDG_CACHE_HOME || join(places.userHome, '.cache'), 'uv'),
        to: 'uv',
        rewritten: '\\.lock$|^/[^/]+$|/\\.git',
        whole: '^/archive-v\\d+/.',
        omitted: '^/files-v\\d+$',
      },
    ],
    // Otherwise it would install the seed's links, and not the files that they lead to.
    variables: () => ({ UV_LINK_MODE: 'copy' }),
  },
  // These keep their virtualenvs elsewhere, and pip must not make another.
  { ...python, name: 'poetry', marker: /^(poetry|Pipfile|pdm)\.lock$/, probe: pipProbe() },
  {
    ...python,
    name: 'pip',
    marker: /^(pyproject\.toml|setup\.py|requirements\.txt)$/,
    declares: /^\[(project|build-system)\]|\bsetup\(|^[\w-][\w.[\],-]*\s*([=<>~]=|$)|^-[er] /m,
    fetch: `{ [ -d .venv ] || { python3 -m venv .venv && touch .venv/new; }; } && for file in requirements*.txt; do [ ! -e "$file" ] || ${IN_VENV} -r "$file" || exit; done`,
    // With the system's packages, whatever ran without a virtualenv still runs. They come last, or pip would take them
    // for installed and make none of their commands.
    build: `{ ! grep -qsE '^\\[(project|build-system)\\]|setup\\(' pyproject.toml setup.py || ${IN_VENV} -e .; } && { [ ! -e .venv/new ] || python3 -m venv --system-site-packages --without-pip .venv; }`,
    probe: pipProbe(),
  },
  {
    name: 'go',
    family: 'go',
    marker: /^go\.mod$/,
    inputs: /^go\.(mod|sum)$/,
    fetch: 'go mod download',
    probe: 'go env GOPROXY; echo "https://$(go env GOSUMDB)"',
    seeds(places: Places): Seed[] {
      const { env, userHome } = places;
      const modules =
        env.GOMODCACHE || join(env.GOPATH?.split(delimiter)[0] || join(userHome, 'go'), 'pkg/mod');
      return [
        {
          from: join(modules, 'cache/download'),
          to: 'go-mod/cache/download',
          rewritten: '(lock|/list|/sumdb/.*)$',
        },
        {
          from: env.GOCACHE || join(userCache(places), 'go-build'),
          to: 'go-build',
          rewritten: '(-a|\\.txt)$',
        },
      ];
    },
  },
  {
    name: 'cargo',
    family: 'cargo',
    marker: /^Cargo\.toml$/,
    inputs: /^Cargo\.(toml|lock)$/,
    fetch: '[ ! -e Cargo.lock ] || cargo fetch --locked',
    probe: `${SCRATCH} && mkdir home && { cp "$CARGO_HOME"/config.toml home; export CARGO_HOME=$PWD/home; cargo init --name probe --vcs none && cargo add itoa && cargo fetch; } ${QUIET}`,
    seeds: ({ env, userHome }) =>
      ['registry/index', 'registry/cache', 'git/db'].map((part) => ({
        from: join(env.CARGO_HOME || join(userHome, '.cargo'), part),
        to: `cargo/${part}`,
        rewritten: '(?<!\\.(crate|pack|idx))$',
      })),
  },
  {
    name: 'maven',
    family: 'maven',
    marker: /^pom\.xml$/,
    inputs: /^pom\.xml$/,
    fetch: '$([ -x mvnw ] && echo ./mvnw || echo mvn) --batch-mode --quiet dependency:resolve',
    probe: `mvn=$([ -x mvnw ] && echo "$PWD/mvnw" || echo mvn); ${SCRATCH} && "$mvn" --batch-mode -Dmaven.repo.local="$PWD" none:none:0:none ${QUIET}`,
    seeds: ({ userHome }) => [
      {
        from: join(userHome, '.m2/repository'),
        to: 'maven/repository',
        rewritten: '(?<!\\.(jar|pom|sha1))$|SNAPSHOT',
      },
      { from: join(userHome, '.m2/wrapper'), to: 'maven/wrapper', rewritten: '(?<!\\.(jar|zip))$' },
    ],
  },
  {
    name: 'gradle',
    family: 'gradle',
    marker: /^(settings|build)\.gradle(\.kts)?$/,
    inputs: /^((settings|build)\.gradle(\.kts)?|gradle\.lockfile|.*\.versions\.toml)$/,
    fetch: `${gradle()} --quiet --no-daemon dependencies >/dev/null`,
    probe: `echo 'def show = { it.each { println it.properties.url } }
      settingsEvaluated { show(it.pluginManagement.repositories); if (it.hasProperty("dependencyResolutionManagement")) show(it.dependencyResolutionManagement.repositories) }
      allprojects { afterEvaluate { show(it.repositories); show(it.buildscript.repositories) } }' > "$TMPDIR/show.gradle"
      ${gradle()} --quiet --no-daemon --init-script "$TMPDIR/show.gradle" help 2>/dev/null | grep '^http'`,
    seeds: (places) => [
      { from: join(gradleHome(places), 'wrapper'), to: 'gradle/wrapper', rewritten: '(?<!\\.zip)$' },
      {
        from: join(gradleHome(places), 'caches/modules-2'),
        to: 'gradle/caches/modules-2',
        rewritten: '^(?!.*/files-)',
      },
    ],
  },
];

export function toolchainsNamed(names: string[] = []): Toolchain[] {
  return TOOLCHAINS.filter(({ name }) => names.includes(name));
}

export function pnpmStore(cache: string): string {
  return join(cache, 'pnpm/store');
}

function pipProbe(): string {
  return `${SCRATCH} && python3 -m pip download --no-deps --no-cache-dir --retries 0 --timeout 5 wheel==0.38.4 ${QUIET}`;
}

function gradle(): string {
  return '$([ -x gradlew ] && echo ./gradlew || echo gradle)';
}

function gradleHome({ env, userHome }: Places): string {
  return env.GRADLE_USER_HOME || join(userHome, '.gradle');
}

function userCache({ env, userHome }: Places): string {
  return env.XDG_CACHE_HOME || join(userHome, process.platform === 'darwin' ? 'Library/Caches' : '.cache');
}
