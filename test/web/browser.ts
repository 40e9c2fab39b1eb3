import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import axe from 'axe-core';
import { packageFile } from '../../activities/system/home.ts';
import { launchChromium } from '../../scripts/chromium.js';
import { writeFiles } from '../support/repo.ts';

export const SIZES = { desktop: { width: 1280, height: 800 }, phone: { width: 375, height: 800 } };

/**
 * Serves the web app of `belay`, and opens it in Chromium. A test fails if the page throws, breaks its content security
 * policy, or ends wider than its window.
 */
export function useBrowser(belay, { size = 'desktop', flags = [] } = {}) {
  const pageErrors = [];
  let browser;

  const app = {
    async serve(...more) {
      const args = [packageFile('dist/belay.js'), 'ui', '--json', ...flags, ...more];
      app.server = spawn(process.execPath, args, { env: belay.env, cwd: belay.env.HOME });
      const [line] = await once(createInterface(app.server.stdout), 'line');
      return (app.link = new URL(JSON.parse(line).url));
    },
    async endServer() {
      app.server.kill('SIGINT');
      expect(await once(app.server, 'exit')).toEqual([0, null]);
    },
    visit: (path) => app.page.goto(`${app.link.origin}/#/${path}`),
    resize: (name) => app.page.setViewportSize(SIZES[name]),
    button: (name, within = app.page) => within.getByRole('button', { name, exact: true }),
    region: (name) => app.page.getByRole('region', { name, exact: true }),
    sees: (text, within = app.page) => within.getByText(text).first().waitFor(),
    /** From the result of an ended session. */
    async merge() {
      await app.button('Merge into main').click();
      await app.button('Confirm merge').click();
      await app.sees('Merged: main has this work.');
    },
    /** Checks the page as it is now. With `SCREENSHOTS=FOLDER`, it also saves a picture there. */
    async inspect(name) {
      const { page } = app;
      if (process.env.SCREENSHOTS) {
        mkdirSync(process.env.SCREENSHOTS, { recursive: true });
        const file = `${name}-${page.viewportSize().width}.png`;
        await page.screenshot({ path: join(process.env.SCREENSHOTS, file) });
      }
      await expectToFit();
      await page.evaluate(`globalThis.axe || (() => { ${axe.source} })(); undefined`);
      const { violations } = await page.evaluate("axe.run({ resultTypes: ['violations'] })");
      const serious = violations.filter(({ impact }) => ['serious', 'critical'].includes(impact));
      expect(serious.map(({ help, nodes }) => [help, nodes.map(({ html }) => html)])).toEqual([]);
    },
  };

  async function expectToFit() {
    const width = await app.page.evaluate('document.documentElement.scrollWidth');
    expect(width).toBeLessThanOrEqual(app.page.viewportSize().width);
  }

  beforeAll(async () => {
    // A merge commits as the user.
    writeFiles(belay.env.HOME, { '.gitconfig': '[user]\nname = Tester\nemail = tester@example.com\n' });
    [, browser] = await Promise.all([app.serve('--port', '0'), launchChromium()]);
    const context = await browser.newContext({ viewport: SIZES[size] });
    context.setDefaultTimeout(60_000);
    const page = (app.page = await context.newPage());
    page.on('pageerror', (error) => pageErrors.push(error.message));
    page.on('console', (line) => /Content Security/.test(line.text()) && pageErrors.push(line.text()));
    page.on('dialog', (dialog) => dialog.accept());
    await page.goto(app.link.href);
  });

  afterEach(async () => {
    expect(pageErrors.splice(0)).toEqual([]);
    await expectToFit();
    await app.resize(size);
  });

  afterAll(async () => {
    app.server?.kill('SIGKILL');
    await browser?.close();
  });

  return app;
}
