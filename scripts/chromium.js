import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];

/** The system's Chromium, headless, able to reach only this machine. */
export function launchChromium() {
  const onPath = process.env.PATH.split(delimiter).flatMap((folder) =>
    NAMES.map((name) => join(folder, name)),
  );
  const executablePath = process.env.CHROMIUM ?? onPath.find((path) => existsSync(path));
  if (!executablePath)
    throw new Error('There is no Chromium on the PATH. Install it, or name it in CHROMIUM.');
  return chromium.launch({
    executablePath,
    args: ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
  });
}
