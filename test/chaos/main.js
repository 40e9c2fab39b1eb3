// `npm run chaos -- --kills N --seed S`. The report goes to stdout, and each strike to stderr as it happens.
import { register } from 'node:module';
import { parseArgs } from 'node:util';
import { prepare } from '../../scripts/checkout.js';

const { kills, seed } = readArguments();
prepare();
register('../support/typescript.js', import.meta.url);
const { runChaos } = await import('./chaos.ts');
const { describeReport } = await import('./report.ts');
const { cleanUp } = await import('../support/cleanup.ts');

const interrupt = new AbortController();
process.once('SIGINT', () => interrupt.abort(new Error('The run was interrupted.')));
const log = (line) => console.error(`${new Date().toISOString()} ${line}`);

log(`seed ${seed}`);
const report = await runChaos({ kills, seed, log, signal: interrupt.signal });
console.log(describeReport(report));
if (report.problems.length === 0) await cleanUp();
process.exit(report.problems.length === 0 ? 0 : 1);

function readArguments() {
  try {
    const options = { kills: { type: 'string', default: '100' }, seed: { type: 'string' } };
    const { kills, seed = String(Date.now()) } = parseArgs({ options }).values;
    if (!/^[1-9]\d*$/.test(kills)) throw new Error(`--kills takes a whole number above 0, not "${kills}".`);
    return { kills: Number(kills), seed };
  } catch (error) {
    console.error(`${error.message}\nUsage: npm run chaos -- [--kills N] [--seed S]`);
    process.exit(2);
  }
}
