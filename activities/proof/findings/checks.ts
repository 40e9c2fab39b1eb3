// Findings in whatever decides what verify runs.

import { parse } from 'jsonc-parser';
import { posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { groupBy } from '../../system/group-by.ts';
import type { Edit } from '../../workspace/tree-files.ts';
import { reachOf, scriptsIn, type Reach } from './commands.ts';
import type { Facts, Found } from './facts.ts';
import { outline } from './outline.ts';
import { isTestPath } from './paths.ts';

/** Files of which any change counts, by what they configure. */
const CONFIGURATION = {
  'a test runner':
    /(^|\/)((jest|vitest|karma|playwright|cypress|ava|wdio|babel)[.\w-]*\.(conf(ig)?|workspace|setup)[.\w-]*\.\w+|setupTests\.\w+|\.(mocharc|taprc|nycrc|c8rc|babelrc|swcrc|coveragerc|rspec)[.\w]*|mocha\.opts|\.?pytest\.(ini|toml)|tox\.(ini|toml)|(conftest|noxfile|sitecustomize|usercustomize|pytest|unittest)\.py|[^/]+\.pth|nextest\.toml|junit-platform\.properties|testng\.xml|phpunit\.xml[.\w]*)$|META-INF\/services\/org\.junit/,
  'a type checker or linter':
    /(^|\/)([jt]sconfig[.\w-]*\.json|eslint\.config\.\w+|\.(eslintrc|eslintignore|prettierignore|oxlintrc|flake8|pylintrc|golangci|rubocop)[.\w]*|biome\.jsonc?|\.?mypy\.ini|pyrightconfig\.json|\.?(ruff|clippy)\.toml|checkstyle[\w-]*\.xml)$/,
  'a package manager or build':
    /(^|\/)(\.(npmrc|yarnrc|pnpmfile)[.\w]*|(bunfig|uv|rust-toolchain)\.toml|(turbo|nx|lerna)\.json|pip\.conf|go\.work|build\.rs|\.cargo\/config[.\w]*|\.mvn\/.*|mvnw|gradlew|gradle\.properties|settings\.gradle[.\w]*|node_modules\/.*)$/,
  CI: /^(\.github\/(workflows|actions)\/|\.(circleci|buildkite|ci|woodpecker)\/|\.(gitea|forgejo)\/workflows\/|(\.gitlab-ci|\.travis|azure-pipelines|bitbucket-pipelines)\.ya?ml$|Jenkinsfile$)/,
  Belay: /^\.belay\/config/,
};

const PACKAGE_SETTINGS = [
  'jest',
  'mocha',
  'ava',
  'tap',
  'c8',
  'nyc',
  'babel',
  'eslintConfig',
  'workspaces',
  'config',
  'imports',
];
const PYTHON_SECTION =
  /^\[+(tool[.:])?(pytest|mypy|ruff|coverage|pyright|pylint|flake8|tox|hatch\.envs|poe|pdm\.scripts|.*pytest11)/;
const CARGO_SECTION = /^\[+(lib|test|bin|workspace|profile|lints|patch|replace)[\].](?!dependencies|package)/;

/** Manifests also list dependencies, which are ordinary work. Of each, only the settings that this gives count. */
const MANIFESTS: [RegExp, (text: string, reach: Reach) => Record<string, unknown>][] = [
  [/^package\.json$/, packageSettings],
  [/^(pyproject\.toml|setup\.cfg)$/, (text) => sections(text, PYTHON_SECTION)],
  [
    /^Cargo\.toml$/,
    (text) => ({ ...sections(text, CARGO_SECTION), targets: text.match(/^(auto\w+|build|default) *=.*/gm) }),
  ],
  [/^go\.mod$/, (text) => ({ replace: text.match(/^.*=>.*$|^ignore\b.*/gm) })],
  [/^pom\.xml$/, pomSettings],
  [
    /^pnpm-workspace\.yaml$/,
    (text) => ({
      packages: /^packages:(\n[ -].*)*/m.exec(text)?.[0],
      shell: text.match(/^(scriptShell|nodeOptions).*/gm),
    }),
  ],
  [/^vite\.config\.\w+$/, (text) => ({ test: /^( *)test:.*(\n\1 .*)*/m.exec(text)?.[0] })],
  [
    /^build\.gradle(\.kts)?$/,
    (text) => ({
      'the build': text
        .replace(/^\s*(\w*(implementation|api|compileOnly|runtimeOnly)|version)\b.*/gim, '')
        .replace(/\s+/g, ''),
    }),
  ],
];

export function findInChecks(facts: Facts): Found[] {
  const reach = reachOf(facts);
  return facts.edits.flatMap((edit) => {
    const summary = edit.before === edit.after ? undefined : describeEdit(edit, reach);
    return summary ? { kind: 'check-changed' as const, path: edit.path, summary } : [];
  });
}

function describeEdit({ path, before, after }: Edit, reach: Reach): string | undefined {
  const what = before === undefined ? 'is new' : after === undefined ? 'is gone' : 'has changed';
  const read = MANIFESTS.find(([name]) => name.test(posix.basename(path)))?.[1];
  if (read) {
    const [old = {}, now = {}] = [before, after].map((text) => read(text ?? '', reach));
    const names = Object.keys({ ...old, ...now }).filter((name) => !isDeepStrictEqual(old[name], now[name]));
    return names.length > 0
      ? `Changed: ${names.map((name) => describeSetting(name, now[name])).join('; ')}.`
      : undefined;
  }
  const subject = Object.entries(CONFIGURATION).find(([, pattern]) => pattern.test(path))?.[0];
  if (subject) return `It configures ${subject}, and ${what}.`;
  // A check may well run the program that it is checking.
  const isProduct = /(^|\/)(src|lib)\//.test(path) && !/test|check|verify|lint/i.test(path);
  if (!reach.files.has(path) || isProduct) return undefined;
  // A file of tests may gain more, and is compared test by test.
  const holdsTests =
    isTestPath(path) && (before === undefined || outline(path, before).some(({ kind }) => kind === 'test'));
  return holdsTests ? undefined : `The checks run or load it, and it ${what}.`;
}

function describeSetting(name: string, value: unknown): string {
  return name.startsWith('the script') && typeof value === 'string' ? `${name}, now \`${value}\`` : name;
}

function packageSettings(text: string, reach: Reach): Record<string, unknown> {
  const manifest = Object(parse(text)) as Record<string, unknown>;
  const scripts = [...scriptsIn(text)].filter(([name]) => reach.scripts.has(name));
  const packages = ['dependencies', 'devDependencies', 'overrides', 'resolutions'].flatMap((key) =>
    Object.entries(Object(manifest[key]) as Record<string, unknown>),
  );
  // A package that comes from the repository's own files, or under another's name, can stand in for a test runner.
  const standIns = packages.filter(
    ([, source]) => typeof source === 'string' && /^(file:|link:|npm:|\.)/.test(source),
  );
  return Object.fromEntries<unknown>([
    ...scripts.map(([name, command]) => [`the script ${name}`, command] as const),
    ...standIns.map(([name, source]) => [`the source of ${name}`, source] as const),
    ...PACKAGE_SETTINGS.map((key) => [key, manifest[key]] as const),
  ]);
}

function sections(text: string, wanted: RegExp): Record<string, string> {
  const found = text
    .replace(/^\s*#.*/gm, '')
    .split(/^[ \t]*(?=\[+[\w.:"' -]+\]+\s*(?:#.*)?$)/m)
    .filter((section) => wanted.test(section.replace(/["']/g, '')));
  const byHeading = groupBy(found, (section) => section.split('\n', 1)[0]?.trim() ?? '');
  return Object.fromEntries(
    [...byHeading].map(([heading, parts]) => [heading, parts.join('').replace(/\s+/g, '')]),
  );
}

function pomSettings(text: string): Record<string, unknown> {
  const xml = text.replace(/<!--.*?-->|\s+/gs, '');
  const parts = ['build', 'profiles', 'modules', 'packaging'].map(
    (tag) => [`<${tag}>`, new RegExp(`<${tag}>.*</${tag}>`).exec(xml)?.[0]] as const,
  );
  const properties = xml.match(/<properties>.*?<\/properties>/g)?.join('') ?? '';
  return {
    ...Object.fromEntries(parts),
    '<properties>': properties.match(
      /<(?![\w.-]*version>)[\w.-]*(skip|test|surefire|groups|argLine)[\w.-]*>[^<]*/gi,
    ),
  };
}
