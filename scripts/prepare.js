// Run by npm before it packs the checkout or installs from it. The types are built only here and by `npm run build`.
import { prepare, run } from './checkout.js';
import { undoGlobalLink } from './git-install.js';

undoGlobalLink();
prepare();
run(process.execPath, ['node_modules/typescript/bin/tsc', '--emitDeclarationOnly'], process.stderr);
