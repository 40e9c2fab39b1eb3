// `npm run bench [-- PART…]`: prints a Markdown table. Each part gets a new engine.
import { cpus } from 'node:os';
import * as campaigns from './campaigns.js';
import { commands, recovery } from './commands.js';
import { dependencies } from './dependencies.js';
import { footprint, install, memory } from './footprint.js';
import { openLab } from './lab.js';
import { month, pulls } from './pulls.js';
import { length, steps, throughput } from './sessions.js';
import { web } from './web.js';

const PARTS = {
  steps,
  throughput,
  commands,
  recovery,
  footprint,
  memory,
  install,
  length,
  dependencies,
  ...campaigns,
  pulls,
  month,
  web,
};
const CONFIG = { models: { small: { window: 16_000, prices: { input: 1, output: 1 } } } };

const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS);
const unknown = chosen.find((name) => !Object.hasOwn(PARTS, name));
if (unknown) {
  console.error(`There is no part ${unknown}. Choose from: ${Object.keys(PARTS).join(', ')}.`);
  process.exit(2);
}

function row(what, measured, target = '', holds = true) {
  console.log(`| ${what} | ${measured} | ${target}${holds ? '' : ' (missed)'} |`);
}

console.log(`${cpus().length} × ${cpus()[0].model}, Node ${process.versions.node}\n`);
row('What', 'Measured', 'Target');
row('---', '---', '---');
for (const name of chosen) {
  const lab = await openLab(CONFIG);
  try {
    await PARTS[name](lab, row);
  } finally {
    await lab.close();
  }
}
