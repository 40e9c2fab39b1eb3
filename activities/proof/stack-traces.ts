// Shortens stack traces to the frames that an agent can act on: those in the repository's own files.

import { stripVTControlCharacters } from 'node:util';
import { plural } from '../../workflows/protocol/text.ts';

/** A longer line is no frame, and would make the patterns slow. */
const FRAME_CHARACTERS = 1000;
const LEFT_OUT = 'in dependencies or the runtime left out';

/** The line that stands for a run of frames. */
export const FOLDED_FRAMES = new RegExp(`\\[\\d+ frames? ${LEFT_OUT}\\]`, 'g');

const ONE_LINE_FRAMES = [
  // JavaScript. Vitest writes `❯` for `at`, and TAP writes nothing.
  /^\s+(at|❯) (.*[ (])?node:/,
  /^\s+(at|❯) .*(node_modules\/|\(<anonymous>\))/,
  /^\s+(async |new )?(\S+ \()?(node:|\S*node_modules\/)\S+:\d+:\d+\)?$/,
  // Java
  /^\s+at (\S+\/)?(javax?|jdk|sun|com\.sun|worker\.org\.gradle|org\.(junit|gradle|apache\.maven))\.\S+\(/,
];

/** As Python prints it, and as pytest does. The source follows, indented further. */
const PYTHON_FRAME = /^\s*File "(.+)", line \d+, in |^(\S+|<frozen \S+>):\d+: in /;
const PYTHON_LIBRARY = /(site|dist)-packages\/|lib\/python\d[\d.]*\/|^<frozen /;

/** In Go and Rust, a frame is a function, with its place on the next line. */
const GO_PLACE = /^\s+\S+\.(go|s):\d+( \+0x[\da-f]+.*)?$/;
const GO_FUNCTION = /^\s*(created by \S+( in goroutine \d+)?|\S+\(.*\))$/;
const GO_RUNTIME = /^\s*(created by )?(panic\(|(runtime(\/\w+)?|testing|reflect|sync|net\/http)\.)/;
const RUST_FUNCTION = /^\s+\d+: +\S/;
const RUST_RUNTIME = /^\s+\d+: +(0x[\da-f]+ - )?(<?(std|core|alloc)::|rust_begin_unwind|__rust)/;
const RUST_LIBRARY = /\/rustc\/|\/rustlib\/|\/registry\/src\/|\/git\/checkouts\//;

/** Replaces each run of frames in dependencies or the runtime by a line that counts them. */
export function foldFrames(text: string): string {
  const lines = text.split('\n');
  const plain = lines.map((line) =>
    line.length > FRAME_CHARACTERS ? '' : stripVTControlCharacters(line).trimEnd(),
  );
  const kept: string[] = [];
  for (let at = 0; at < lines.length;) {
    const first = at;
    let frames = 0;
    for (let length; (length = foreignFrameLength(plain, at)) > 0; at += length) frames++;
    if (frames === 0) kept.push(lines[at++] ?? '');
    else kept.push(`${indentOf(plain[first])}[${plural(frames, 'frame')} ${LEFT_OUT}]`);
  }
  return kept.join('\n');
}

/** How many lines the frame at `at` has. 0 if it is the repository's own, or no frame. */
function foreignFrameLength(lines: string[], at: number): number {
  const [line = '', next = ''] = [lines[at], lines[at + 1]];
  if (ONE_LINE_FRAMES.some((frame) => frame.test(line))) return 1;
  if (GO_PLACE.test(next) && GO_FUNCTION.test(line))
    return GO_RUNTIME.test(line) || next.includes('/pkg/mod/') ? 2 : 0;
  if (RUST_FUNCTION.test(line)) {
    if (/^\s+at /.test(next)) return RUST_LIBRARY.test(next) ? 2 : 0;
    return RUST_RUNTIME.test(line) ? 1 : 0;
  }
  const python = PYTHON_FRAME.exec(line);
  if (!python || !PYTHON_LIBRARY.test(python[1] ?? python[2] ?? '')) return 0;
  let end = at + 1;
  while (indentOf(lines[end]).length > indentOf(line).length) end++;
  return end - at;
}

function indentOf(line = ''): string {
  return line.slice(0, line.length - line.trimStart().length);
}
