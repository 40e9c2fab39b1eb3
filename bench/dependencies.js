import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { say } from 'belay-agent/testing';
import { finished, numbered } from './lab.js';

const { startRegistry } = await import('../test/support/registry.ts');
const { writeFiles } = await import('../test/support/repo.ts');

const PACKAGES = 200;
const FILES_EACH = 100;
const FILE_BYTES = 20_000;

/** The time from asking for a session to its first model request, with 400 MB of dependencies on loopback. */
export async function dependencies(lab, row) {
  const files = () =>
    numbered(FILES_EACH, (index) => `${index}.js`, `// ${randomBytes(FILE_BYTES / 2).toString('hex')}`);
  const names = Object.keys(numbered(PACKAGES, (index) => `library-${index}`));
  const registry = await startRegistry(Object.fromEntries(names.map((name) => [name, files()])));
  writeFiles(lab.folder, { '.npmrc': registry.npmrc });
  const repo = lab.repo({
    '.gitignore': 'node_modules\n',
    'package.json': JSON.stringify({
      dependencies: Object.fromEntries(names.map((name) => [name, '1.0.0'])),
    }),
  });

  async function ready() {
    execFileSync('sync');
    const [from, downloaded] = [performance.now(), registry.downloads.length];
    let to;
    const id = lab.scripted(() => ((to ??= performance.now()), say('Done.')));
    await finished(await lab.client.start({ id, task: 'Do nothing.', repo }));
    return { seconds: (to - from) / 1000, downloads: registry.downloads.length - downloaded };
  }
  const [cold, second] = [await ready(), await ready()];
  const ratio = second.seconds / cold.seconds;
  row(
    'A first workspace, with 400 MB to install',
    `${cold.seconds.toFixed(1)} s, ${cold.downloads} downloads`,
  );
  row(
    'A second workspace',
    `${second.seconds.toFixed(1)} s, ${ratio.toFixed(2)} ×, ${second.downloads} downloads`,
    'at most 0.25 ×, none',
    ratio <= 0.25 && second.downloads === 0,
  );
}
