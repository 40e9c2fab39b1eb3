// A new user's first `go test` compiles the standard library, and their first `mvn test` downloads Maven's plugins.
// Neither is Belay's work, so each is done once on a machine, and tests start from a copy.
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { cached, run } from './installs.ts';
import { writeFiles } from './repo.ts';
import { inShell, TOOLCHAIN_ENV } from './toolchains.ts';

/** The least that fills each toolchain's cache. */
const FIRST_RUNS = {
  go: {
    command: 'go test',
    files: {
      'go.mod': 'module example.com/first\n',
      'first_test.go': 'package first\n\nimport "testing"\n\nfunc TestNothing(*testing.T) {}\n',
    },
  },
  maven: {
    command: 'mvn --batch-mode --quiet test',
    files: {
      'pom.xml': `<project><modelVersion>4.0.0</modelVersion>
  <groupId>example</groupId><artifactId>first</artifactId><version>1.0</version>
  <properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
  <dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version></dependency></dependencies>
</project>\n`,
      'src/test/java/FirstTest.java': 'public class FirstTest { @org.junit.Test public void nothing() {} }\n',
    },
  },
};

/** The home of a user who has run `toolchain` once. */
export function warmHome(toolchain) {
  return cached(`home-with-${toolchain}`, async (HOME) => {
    const { command, files } = FIRST_RUNS[toolchain];
    const project = join(HOME, 'project');
    writeFiles(project, files);
    inShell({ env: { ...TOOLCHAIN_ENV, PATH: process.env.PATH, HOME } }, project, command);
    await rm(project, { recursive: true });
  });
}

/** Gives the test's user that home's caches. */
export async function warmCaches({ env }, toolchain) {
  await run('cp', '-R', `${await warmHome(toolchain)}/.`, env.HOME);
}
