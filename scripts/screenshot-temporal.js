// Makes docs/images/temporal-ui.png: the demo's timeline in the Temporal UI. Build first.
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import sharp from 'sharp';
import { launchChromium } from './chromium.js';

const home = mkdtempSync(join(tmpdir(), 'belay-screenshot-'));
const { PATH, HOME, BELAY_TEMPORAL_CLI } = process.env;
const env = { PATH, HOME, BELAY_TEMPORAL_CLI, BELAY_HOME: home, USER: 'you' };

function belay(command) {
  return JSON.parse(
    execFileSync(process.execPath, ['dist/belay.js', command, '--json'], { env, stdio: 'pipe' }),
  );
}

const browser = await launchChromium();
try {
  const { temporalUi } = belay('up');
  const { id } = belay('demo');
  const page = await browser.newPage({ viewport: { width: 1280, height: 1600 } });
  page.setDefaultTimeout(120_000);
  await page.goto(`${temporalUi}/namespaces/default/workflows/${id}`);
  await page.getByRole('button', { name: 'Descending' }).click();
  await page.getByRole('button', { name: 'Ascending' }).waitFor();
  const step = page.getByRole('button', { name: 'model: step 1' });
  const graph = await page.getByRole('img').filter({ has: step }).boundingBox();
  const { y } = await page.getByRole('heading', { name: 'Timeline' }).boundingBox();
  const clip = {
    x: graph.x - 16,
    y: y - 16,
    width: graph.width + 32,
    height: graph.y + graph.height - y + 32,
  };
  mkdirSync('docs/images', { recursive: true });
  await sharp(await page.screenshot({ clip }))
    .png({ colours: 32 })
    .toFile('docs/images/temporal-ui.png');
} finally {
  await browser.close();
  belay('down');
  rmSync(home, { recursive: true, force: true });
}
