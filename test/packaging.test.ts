import { execFileSync } from 'node:child_process';
import { lstatSync, mkdirSync, readFileSync, readdirSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parse } from 'yaml';
import { PROVIDER_NAMES } from '../activities/model/providers/index.ts';
import { packageFile } from '../activities/system/home.ts';
import { makeFolder } from './support/repo.ts';

const read = (path) => readFileSync(packageFile(path), 'utf8');
const manifest = JSON.parse(read('package.json'));

test('the Node version that Belay names is one that all its dependencies accept', () => {
  const [, major, minor] = /^>=(\d+)\.(\d+)/.exec(manifest.engines.node).map(Number);
  const accepts = (range) => {
    const [, sign, from, fromMinor = 0] = /^\s*(\^|>=)?\s*v?(\d+)(?:\.(\d+))?/.exec(range) ?? [];
    if (!from) return true;
    return Number(from) === major ? Number(fromMinor) <= minor : sign === '>=' && Number(from) < major;
  };
  const bundled = read('dist/libraries.LICENSE');
  const shipped = Object.entries(JSON.parse(read('package-lock.json')).packages).filter(
    ([path, { dev, version }]) =>
      !dev || bundled.includes(`# ${path.split('node_modules/').at(-1)} ${version}\n`),
  );
  expect(shipped.map(([path]) => path)).toContain('node_modules/ink');
  const refusing = shipped.filter(
    ([, { engines }]) => engines?.node && !engines.node.split('||').some(accepts),
  );
  // That one uses nothing that Node 20 lacks, and `test:forges` runs it there.
  expect(refusing.map(([path]) => path)).toEqual(['node_modules/@octokit/request/node_modules/content-type']);
  expect(read('README.md')).toContain(`Node ${major}.${minor} or later`);
});

test.each([
  ['AWS', 'fromNodeProviderChain'],
  ['Azure', 'DefaultAzureCredential'],
])('the bundled sign-in for %s loads', (_, name) => {
  const exportsIt = new RegExp(`^export \\{[^}]*\\b${name}\\b[^}]*\\};\\s*(/\\*[^]*)?$`, 'm');
  const chunk = readdirSync(packageFile('dist')).find(
    (file) => file.endsWith('.js') && exportsIt.test(read(`dist/${file}`)),
  );
  const script = `import('./dist/${chunk}').then((module) => console.log(typeof module.${name}))`;
  expect(execFileSync(process.execPath, ['-e', script], { cwd: packageFile('.'), encoding: 'utf8' })).toBe(
    'function\n',
  );
});

test.each([
  ['an install from git is undone', { _PACOTE_NO_PREPARE_: 'git+file:///belay' }, false],
  ['`npm link` stays', {}, true],
])('the global link of %s', (_, more, stays) => {
  const prefix = makeFolder();
  const installed = join(prefix, 'lib/node_modules', manifest.name);
  mkdirSync(dirname(installed), { recursive: true });
  symlinkSync(packageFile('.'), installed);
  const env = { npm_config_global_prefix: prefix, npm_package_name: manifest.name, ...more };
  const script = "import('./scripts/git-install.js').then((module) => module.undoGlobalLink())";
  execFileSync(process.execPath, ['-e', script], { cwd: packageFile('.'), env });
  expect(lstatSync(installed).isSymbolicLink()).toBe(stays);
  expect(manifest.bundleDependencies).not.toHaveLength(0);
});

test('the image has all of the package that Belay reads as it runs', () => {
  const needed = manifest.files.filter((name) => !['docs', 'config.schema.json'].includes(name));
  for (const name of needed) {
    expect(read('Dockerfile')).toContain(`/source/${name} /opt/belay/${name}\n`);
    if (name !== 'dist') expect(read('.dockerignore')).toContain(`!${name}\n`);
  }
});

test("compose passes every provider's variables to the workers", () => {
  const source = PROVIDER_NAMES.map((name) => read(`activities/model/providers/${name}.ts`)).join('');
  const variables = [...new Set(source.match(/\b(ANTHROPIC|OPENAI|AWS|AZURE|GOOGLE|CLOUD)(_[A-Z]+)+/g))];
  expect(variables).toContain('ANTHROPIC_AUTH_TOKEN');
  const { environment } = parse(read('docker-compose.yml')).services.worker;
  expect(Object.keys(environment)).toEqual(expect.arrayContaining(variables));
});
