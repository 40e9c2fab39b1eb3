// What `belay ui` records of itself. Workers read it to keep the sandbox from its port, and to link to it.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { makePrivateFolder, writeDurably } from '../system/files.ts';
import type { Home } from '../system/home.ts';

const USUAL_WEB_PORT = 8234;

const webApp = z.object({
  version: z.literal(1),
  /** Port and token outlive the process, so that an installed app and a link in a notification keep working. */
  port: z.int(),
  token: z.string().min(32),
  publicUrl: z.string().optional(),
  process: z.object({ pid: z.int(), started: z.string() }).optional(),
});
export type WebApp = Omit<z.infer<typeof webApp>, 'version'>;

/** A record that cannot be read counts as none. The next `belay ui` then makes a new token. */
export function readWebApp(home: Home): WebApp | undefined {
  try {
    return webApp.parse(JSON.parse(readFileSync(pathOf(home), 'utf8')));
  } catch {
    return undefined;
  }
}

export async function writeWebApp(home: Home, app: WebApp): Promise<void> {
  await makePrivateFolder(home.root);
  await writeDurably(pathOf(home), JSON.stringify({ version: 1, ...app }));
}

/** The port that `belay ui` has, or will ask for when it next starts. */
export function webPort(home: Home): number {
  return readWebApp(home)?.port ?? USUAL_WEB_PORT;
}

export function localOrigin(port: number): string {
  return `http://127.0.0.1:${port}`;
}

function pathOf(home: Home): string {
  return join(home.root, 'web.json');
}
