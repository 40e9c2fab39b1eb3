// A small project with a real dependency for each package manager. In each, `source` holds the one `"hello"`, and the
// tests pass while the code gives that word. `add` is how an agent would install one more package.
const json = (value) => JSON.stringify(value, null, 2);

const JAVASCRIPT = {
  '.gitignore': 'node_modules\n',
  'packages/words/package.json': json({
    name: 'words',
    version: '1.0.0',
    dependencies: { 'is-number': '7.0.0' },
  }),
  'packages/words/index.js': 'require("is-number");\nmodule.exports = "hello";\n',
  'test.js': 'require("assert").equal(require("words"), "hel" + "lo");\n',
};
const TOP = { name: 'top', private: true, scripts: { test: 'node test.js' } };

const PYTHON = {
  '.gitignore': '.venv\n__pycache__\n*.egg-info\n',
  'pyproject.toml': `[project]
name = "words"
version = "1.0"
requires-python = ">=3.9"
dependencies = ["six", "pytest"]

[build-system]
requires = ["setuptools"]
build-backend = "setuptools.build_meta"
`,
  'src/words/__init__.py': 'import six\nWORD = "hello"\n',
  'tests/test_words.py': 'import words\ndef test_word():\n    assert words.WORD == "hel" + "lo"\n',
};

const javaClass = (name, body) => `public class ${name} { ${body} }\n`;
const dependency = (group, artifact, version) =>
  `<dependency><groupId>${group}</groupId><artifactId>${artifact}</artifactId><version>${version}</version></dependency>`;

export const PROJECTS = [
  {
    name: 'npm workspaces',
    files: { ...JAVASCRIPT, 'package.json': json({ ...TOP, workspaces: ['packages/*'] }) },
    install: 'npm install',
    source: 'packages/words/index.js',
    verify: 'npm test',
    add: 'npm install is-odd',
  },
  {
    name: 'pnpm',
    files: {
      ...JAVASCRIPT,
      'package.json': json({ ...TOP, dependencies: { words: 'workspace:*' } }),
      'pnpm-workspace.yaml': 'packages: [packages/*]\n',
    },
    install: 'pnpm install',
    source: 'packages/words/index.js',
    verify: 'pnpm test',
    add: 'pnpm add --workspace-root is-odd',
  },
  {
    name: 'uv',
    files: PYTHON,
    install: 'uv sync',
    source: 'src/words/__init__.py',
    verify: 'uv run pytest',
    add: 'uv add idna',
    // `uv run` asks whether there is a newer build backend.
    asksRegistry: true,
  },
  {
    name: 'pip, with an editable install in a virtualenv that is not activated',
    files: PYTHON,
    install: 'python3 -m venv .venv && .venv/bin/pip install -e .',
    source: 'src/words/__init__.py',
    verify: '.venv/bin/pytest',
    add: 'pip install idna && .venv/bin/python -c "import idna"',
  },
  {
    name: 'Go',
    warm: 'go',
    files: {
      'words.go': 'package words\n\nimport _ "github.com/google/uuid"\n\nconst Word = "hello"\n',
      'words_test.go':
        'package words\n\nimport "testing"\n\nfunc TestWord(t *testing.T) {\n\tif Word != "hel"+"lo" {\n\t\tt.Fail()\n\t}\n}\n',
    },
    install: 'go mod init example.com/words && go get github.com/google/uuid@v1.6.0',
    source: 'words.go',
    verify: 'go test ./...',
    add: 'go get github.com/pkg/errors@v0.9.1',
  },
  {
    name: 'Cargo',
    files: {
      '.gitignore': 'target\n',
      'Cargo.toml':
        '[package]\nname = "words"\nversion = "1.0.0"\nedition = "2021"\n\n[dependencies]\nitoa = "1"\n',
      'src/lib.rs':
        'pub use itoa;\npub const WORD: &str = "hello";\n#[test]\nfn word() { assert_eq!(WORD, concat!("hel", "lo")); }\n',
    },
    install: 'cargo fetch',
    source: 'src/lib.rs',
    verify: 'cargo test',
    add: 'cargo add cfg-if && cargo fetch',
  },
  {
    name: 'Maven',
    warm: 'maven',
    files: {
      '.gitignore': 'target\n',
      'pom.xml': `<project><modelVersion>4.0.0</modelVersion>
  <groupId>example</groupId><artifactId>words</artifactId><version>1.0</version>
  <properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
  <dependencies>${dependency('junit', 'junit', '4.13.2')}</dependencies>
</project>\n`,
      'src/main/java/Words.java': javaClass('Words', 'static String word() { return "hello"; }'),
      'src/test/java/WordsTest.java': javaClass(
        'WordsTest',
        '@org.junit.Test public void word() { org.junit.Assert.assertEquals("hel" + "lo", Words.word()); }',
      ),
    },
    install: 'true',
    source: 'src/main/java/Words.java',
    verify: 'mvn --batch-mode --quiet test',
    add: `sed -i 's#</dependencies>#${dependency('org.slf4j', 'slf4j-api', '2.0.9')}&#' pom.xml && mvn --batch-mode --quiet compile`,
  },
];
