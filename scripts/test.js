// `npm test`: builds, then runs jest. Arguments go to jest.
import { spawnSync } from 'node:child_process';

function node(...args) {
  const { status } = spawnSync(process.execPath, args, { stdio: 'inherit' });
  if (status !== 0) process.exit(status ?? 1);
}

node('scripts/build.js');
node('--experimental-vm-modules', '--no-warnings', 'node_modules/jest/bin/jest.js', ...process.argv.slice(2));
