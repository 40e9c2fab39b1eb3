import { toolPaths } from '../../../activities/toolchains/home.ts';
import { findProjects } from '../../../activities/toolchains/projects.ts';
import { registriesInEnvironment, registriesInFile } from '../../../activities/toolchains/registries.ts';
import { redact } from '../../../activities/toolchains/settings.ts';

const projects = (...paths) =>
  findProjects(paths.map((path) => ({ path, blob: path }))).map(
    ({ folder, toolchain }) => `${toolchain.name} ${folder}`,
  );

test('a lock file decides the package manager, and the packages of a workspace belong to its top', () => {
  expect(
    projects(
      ...['package.json', 'pnpm-lock.yaml', 'packages/a/package.json'],
      ...['docs/package.json', 'docs/yarn.lock', 'api/pyproject.toml', 'api/uv.lock', 'go.mod'],
    ),
  ).toEqual(['pnpm .', 'go .', 'yarn docs', 'uv api']);
});

test.each([
  [
    '.npmrc',
    'registry=https://r.example/\r\n//r.example/:_authToken=SECRET\r\n',
    'registry=https://r.example/',
  ],
  ['.npmrc', '@auth:registry=https://r.example/\n; _auth = SECRET', '@auth:registry'],
  ['.npmrc', '//r.example/:_password="SECRET"\ninit-author-name=Me', 'init-author-name'],
  ['.yarnrc.yml', 'npmScopes:\n  a:\n    npmAuthIdent: "me:SECRET"\n', 'npmScopes'],
  [
    '.config/pip/pip.conf',
    '[global]\nindex-url = https://me:SECRET@r.example/simple',
    'https://r.example/simple',
  ],
  ['.cargo/config.toml', '[registries]\nown = { index = "x", token = "SECRET" }', '[registries]'],
  ['.m2/settings.xml', '<mirror>m</mirror><proxy><password>SECRET</password></proxy>', '<mirror>m</mirror>'],
  ['.gradle/gradle.properties', 'org.gradle.caching=true\nsonatypeUser=SECRET', 'org.gradle.caching=true'],
  ['.config/pip/pip.conf', 'index-url = https://me@corp.example:SECRET@r.example/', 'https://r.example/'],
  ['.m2/settings.xml', '<a>b</a><server><password><![CDATA[<SECRET]]></password></server>', '<a>b</a>'],
  [
    '.gradle/gradle.properties',
    'ownUrl=https://r.example/\nownUser=SECRET',
    'https://r.example/\nownUser=withheld',
  ],
  [
    '.gradle/init.gradle',
    "maven { url 'u'; credentials {\n password = 'SECRET' } }",
    "credentials {\n password = 'withheld' } }",
  ],
  ['.config/mise/config.toml', '[env]\nGH_PAT = "SECRET"\n[tools]\nnode = "20"', 'node = "20"'],
  ['.gitconfig', '[url "ssh://git@forge.example/"]\n[a]\ntoken = SECRET', 'ssh://git@forge.example/'],
  ['.gitconfig', '[user]\n\tname = Me\n[http]\n\textraHeader = Basic SECRET', 'name = Me'],
])('%s keeps its settings and loses its credentials', (path, text, kept) => {
  const redacted = redact(path, text);
  expect(redacted.text).toContain(kept);
  expect(redacted.text).not.toContain('SECRET');
  expect(redacted.withheld.map(({ value }) => value).join()).toContain('SECRET');
});

test.each([
  ['package-lock.json', '"resolved": "https://r.example/a.tgz",\n"url": "https://sponsor.example"'],
  ['yarn.lock', '  resolved "https://r.example/a.tgz"\n  resolved "https://forge.example/a/tar.gz/1"'],
  [
    '.npmrc',
    '@a:registry=https://r.example/\r\n# registry=https://old.example\r\nhttps-proxy=http://p.example',
  ],
  ['uv.lock', 'source = { registry = "https://r.example/simple" }'],
  ['requirements-dev.txt', '--extra-index-url https://r.example/simple\n# https://docs.example'],
  ['pom.xml', '<url>https://site.example</url><repository>\n<url>https://r.example</url></repository>'],
])('%s names a registry, and no other host', (path, text) => {
  expect(registriesInFile(path, text)).toEqual(['r.example']);
});

test('variables name registries too', () => {
  const env = { GOPROXY: 'https://a.example,https://b.example:8443|direct', SITE: 'https://c.example' };
  expect(registriesInEnvironment(env)).toEqual(['a.example', 'b.example:8443']);
});

test('a tool on PATH is open with its libraries, but not with the rest of its folder', () => {
  const paths = toolPaths('/home/me', { PATH: '/home/me/.mytool/bin:/home/me/.cargo/bin:/home/me/bin' });
  expect(paths).toEqual(expect.arrayContaining(['/home/me/.mytool/lib', '/home/me/.cargo/bin']));
  expect(paths.filter((path) => ['/home/me', '/home/me/.cargo', '/home/me/.mytool'].includes(path))).toEqual(
    [],
  );
});

test.each([
  ['package.json', 'packages/a/package.json', 1],
  ['requirements.txt', 'requirements/base.txt', 1],
  ['build.gradle', 'gradle/libs.versions.toml', 1],
  ['package.json', 'src/a.js', 0],
])('beside %s, a change to %s calls for %i installs', (top, other, installs) => {
  const fingerprint = (blob) =>
    findProjects([
      { path: top, blob: '' },
      { path: other, blob },
    ])[0].fingerprint;
  expect(Number(fingerprint('one') !== fingerprint('two'))).toBe(installs);
});
