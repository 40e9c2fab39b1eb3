// The web app, in Chromium. A new measurement is a function in `MEASUREMENTS`.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { call, say } from 'belay-agent/testing';
import { launchChromium } from '../scripts/chromium.js';
import { finished, inTurns, numbered } from './lab.js';

const { storeCampaign, storeSession } = await import('../test/support/stored.ts');

const PROGRAM = fileURLToPath(new URL('../dist/belay.js', import.meta.url));
const ROUNDS = 7;
const MEASUREMENTS = [largeChange, longLists];

export async function web(lab, row) {
  const browser = await launchChromium();
  const server = spawn(process.execPath, [PROGRAM, 'ui', '--json', '--port', '0'], { env: lab.env });
  try {
    const [line] = await once(createInterface(server.stdout), 'line');
    const link = new URL(JSON.parse(line).url);
    const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
    await page.goto(link.href);
    const app = {
      page,
      timeToShow: (path, selectors) => timeToShow(page, `${link.origin}/#/${path}`, selectors),
    };
    for (const measure of MEASUREMENTS) await measure(lab, app, row);
  } finally {
    server.kill();
    await browser.close();
  }
}

/** Loads the page afresh, and returns the time by its own clock until a frame has an element for each selector. */
async function timeToShow(page, url, selectors) {
  await page.goto('about:blank');
  await page.goto(url, { waitUntil: 'commit' });
  return page.evaluate(async (selectors) => {
    const { document, requestAnimationFrame } = globalThis;
    while (!selectors.every((selector) => document.querySelector(selector)))
      await new Promise(requestAnimationFrame);
    return performance.now();
  }, selectors);
}

async function largeChange(lab, app, row) {
  const ids = [await changeFiles(lab, 30), await changeFiles(lab, 1000)];
  const [few, many] = await inTurns(ids, ROUNDS, (id) =>
    app.timeToShow(`sessions/${id}/changes`, ['.picker .pick', '.diff-line']),
  );
  const measured = `${Math.round(many)} ms, ${(many / few).toFixed(2)} × (${Math.round(few)} ms)`;
  row(
    'Tree and first file of a change of 1,000 files, against one of 30',
    measured,
    'at most 2 ×',
    many <= 2 * few,
  );
}

async function longLists(lab, app, row) {
  await storeCampaign(lab.env, 'wide', { total: 5000 });
  await storeSession(lab.env, 'long', 5000);
  const lists = [
    ['A campaign of 5,000 units', 'wide/units', 'html', '[aria-label=Units] li', 'src/4999.js'],
    ['A session of 5,000 steps', 'long/transcript', '.transcript', '.entry', 'part-5000'],
  ];
  for (const [what, path, scroller, item, last] of lists) {
    await app.timeToShow(`sessions/${path}`, [item]);
    const drawn = await app.page.evaluate(scrollThrough, { scroller, item, last });
    row(`${what}: the most rows drawn while scrolling`, drawn, 'not all', drawn < 5000);
  }
}

/** In the page. Goes to the last row, then back to the first in a hundred jumps, and returns the most rows that it saw. */
async function scrollThrough({ scroller, item, last }) {
  const { document, requestAnimationFrame } = globalThis;
  const pane = document.querySelector(scroller);
  let most = 0;
  async function jumpTo(share) {
    pane.scrollTo(0, pane.scrollHeight * share);
    for (let frames = 0; frames < 3; frames++) await new Promise(requestAnimationFrame);
    most = Math.max(most, document.querySelectorAll(item).length);
  }
  while (!pane.textContent.includes(last)) await jumpTo(1);
  for (let percent = 99; percent >= 0; percent--) await jumpTo(percent / 100);
  return most;
}

/** A finished session that has changed three lines of sixty in each of `count` files, no two of which are alike. */
async function changeFiles(lab, count) {
  const paths = Object.keys(numbered(count, (index) => `src/part-${index % 20}/file-${index}.ts`));
  const lineOf = (path, at) =>
    `export ${at % 20 === 10 ? 'var' : 'const'} value${at} = load('${path}', ${at});\n`;
  const contentOf = (path) => Array.from({ length: 60 }, (_, at) => lineOf(path, at)).join('');
  const repo = lab.repo(Object.fromEntries(paths.map((path) => [path, contentOf(path)])));
  const id = lab.scripted([
    call('bash', { command: "perl -pi -e 's/ var / let /' src/*/*.ts" }),
    say('Done.'),
  ]);
  await finished(await lab.client.start({ id, repo, task: 'Replace var with let.', sandbox: 'off' }));
  return id;
}
