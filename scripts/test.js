// `npm test`: installs and builds where needed, then runs jest. Arguments go to jest.
import { prepare, run } from './checkout.js';

prepare();

const jest = ['--experimental-vm-modules', '--no-warnings', 'node_modules/jest/bin/jest.js'];
run(process.execPath, [...jest, ...process.argv.slice(2)]);
