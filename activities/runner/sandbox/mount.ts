// Shows the workspace at the checkout's own path. The sandbox library mounts each path only onto itself, so this adds to
// the arguments that it gives bubblewrap. A second bubblewrap would do too, but Ubuntu lets none run inside another.
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { isInside } from '../../permissions/paths.ts';
import type { FileRules } from './policy.ts';

/** How many paths each of the library's mounts takes. The last is where it goes. */
const MOUNTS: Partial<Record<string, number>> = { '--bind': 2, '--ro-bind': 2, '--tmpfs': 1 };

/** The library's command line as words, with the workspace and all that is masked in it mounted a second time. */
export function withMount(
  line: string,
  { root, readable }: FileRules,
  { at, link }: NonNullable<FileRules['mount']>,
): string[] {
  const words = execFileSync('bash', ['-s'], { input: `printf '%s\\0' ${line}`, encoding: 'utf8' })
    .split('\0')
    .slice(0, -1);
  const end = words.findIndex((word, index) => word === '--dev' && words[index + 1] === '/dev');
  // A long list of mounts is passed in a file.
  const own = words.includes('srt-args')
    ? readFileSync(words[words.indexOf('srt-args') + 1] ?? '', 'utf8').split('\0')
    : words.slice(0, end);

  const repeated = own.flatMap((word, index) => {
    const paths = own.slice(index + 1, index + 1 + (MOUNTS[word] ?? 0));
    const place = paths.pop();
    return place && isInside(root, place) ? [word, ...paths, join(at, relative(root, place))] : [];
  });
  if (end === -1 || !repeated.includes(at))
    throw new Error("The workspace could not be mounted at the checkout's path.");
  const borrowed = readable
    .filter((path) => isInside(at, path) && existsSync(path))
    .flatMap((path) => ['--ro-bind', path, join(link, relative(at, path))]);
  return words.toSpliced(end, 0, ...repeated, ...borrowed);
}
