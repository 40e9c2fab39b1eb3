import { execFileSync } from 'node:child_process';
import { mkdirSync, realpathSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { packageFile } from '../../../activities/system/home.ts';
import { makeFolder, writeFiles } from '../../support/repo.ts';

test('a linked library that is imported just after a pipe was removed finds its dependencies', () => {
  const folder = realpathSync(makeFolder());
  writeFiles(folder, {
    'install/node_modules/library/index.mjs': "export { default } from 'dependency/index.mjs';",
    'install/node_modules/dependency/index.mjs': "export default 'found';",
    'copy/main.mjs': `import { removeSpecialFiles } from './special-files.mjs';
      removeSpecialFiles('pipe');
      console.log((await import('library/index.mjs')).default);`,
  });
  mkdirSync(join(folder, 'copy/node_modules'));
  symlinkSync(join(folder, 'install/node_modules/library'), join(folder, 'copy/node_modules/library'));
  const source = packageFile('activities/system/special-files.ts');
  buildSync({ entryPoints: [source], outfile: join(folder, 'copy/special-files.mjs') });
  const options = { cwd: join(folder, 'copy'), encoding: 'utf8' };
  execFileSync('mkfifo', ['pipe'], options);
  expect(execFileSync(process.execPath, ['main.mjs'], options)).toBe('found\n');
});
