// Git opens some files by their name alone, and waits for ever if one of them is a named pipe.
import { closeSync, constants, lstatSync, openSync } from 'node:fs';
import { readdir } from 'node:fs/promises';

const OPENED_BY_NAME = /(^|\/)\.(git(ignore|attributes|modules)|lfsconfig)$|(^|\/)\.git\//;
/** Looking costs a walk over every folder, so it is done only for a git that is slow. */
const LOOK_AFTER_MS = 1000;
const RELEASE_EVERY_MS = 20;

/**
 * Makes such pipes under `root` read as empty, until the function that it returns is called. It changes no file.
 * `found` gains their raw paths.
 */
export function releasePipes(root: string, found: Set<string>): () => void {
  let isOver = false;
  const full = (path: string): Buffer =>
    Buffer.concat([Buffer.from(`${root}/`), Buffer.from(path, 'latin1')]);
  const look = async (): Promise<void> => {
    const folders = [''];
    for (const folder of folders) {
      if (isOver) return;
      const entries = await readdir(full(folder), { withFileTypes: true, encoding: 'latin1' }).catch(
        () => [],
      );
      for (const entry of entries) {
        const path = folder + entry.name;
        if (entry.isDirectory()) folders.push(`${path}/`);
        else if (entry.isFIFO() && OPENED_BY_NAME.test(path)) found.add(path);
      }
    }
    // A background job may make one later.
    if (!isOver) looking.refresh();
  };
  const looking = setTimeout(() => void look(), LOOK_AFTER_MS);
  const releasing = setInterval(() => found.forEach((path) => release(full(path))), RELEASE_EVERY_MS);
  return () => {
    isOver = true;
    clearTimeout(looking);
    clearInterval(releasing);
  };
}

/** A writer that comes and goes gives a waiting reader the end of the file. */
function release(path: Buffer): void {
  try {
    if (lstatSync(path).isFIFO())
      closeSync(openSync(path, constants.O_WRONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW));
  } catch {
    // Nobody is reading it now, or it is gone.
  }
}
