// `npm start`: runs `belay demo`, or `belay` with the arguments given, in the folder that npm was called from.
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { prepare, root } from './checkout.js';

prepare();

// In this process, so that signals and the exit status need no forwarding.
const belay = join(root, 'dist/belay.js');
const args = process.argv.slice(2);
process.argv = [process.execPath, belay, ...(args.length > 0 ? args : ['demo'])];
// A fresh clone has no `belay` on its PATH, so the commands that Belay suggests must start as this one did.
process.env.BELAY_INVOKED_AS = 'npm start --';
process.chdir(process.env.INIT_CWD ?? '.');
await import(pathToFileURL(belay).href);
