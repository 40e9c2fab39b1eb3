// Makes docs/images/terminal.png: `belay attach` on the demo's session, as it waits for an approval.
// It needs tmux, the DejaVu Sans Mono font, and a build.
import { execFileSync } from 'node:child_process';
import { mkdir, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import sharp from 'sharp';

const [COLUMNS, ROWS] = [92, 60];
const CELL = { width: 9, height: 18 };
const PADDING = 18;
const COLOURS = { 31: '#ff7b72', 32: '#7ee787', 33: '#e3b341', 36: '#79c0ff', 39: '#e6edf3' };
const PLAIN = { colour: COLOURS[39], bold: false, dim: false };

const home = await mkdtemp(join(tmpdir(), 'belay-screenshot-'));
const env = { ...process.env, BELAY_HOME: home, LANG: 'C.UTF-8', NO_COLOR: undefined };
const program = [process.execPath, resolve('dist/belay.js')];
const run = (file, ...args) => execFileSync(file, args, { env, encoding: 'utf8' });
const tmux = (...args) => run('tmux', '-u', '-f', '/dev/null', '-S', join(home, 'tmux'), ...args);

/** Runs a command in a terminal of its own until it shows `text`, and returns the screen with its colours. */
async function capture(args, text) {
  const [name] = args;
  tmux('new-session', '-d', '-s', name, '-x', `${COLUMNS}`, '-y', `${ROWS}`, ...program, ...args);
  for (const deadline = Date.now() + 180_000; Date.now() < deadline; await sleep(200)) {
    const screen = tmux('capture-pane', '-p', '-e', '-t', name);
    if (screen.includes(text))
      return screen
        .replace(/^\s*\n/, '')
        .trimEnd()
        .split('\n');
  }
  throw new Error(`belay ${name} never showed "${text}":\n${tmux('capture-pane', '-p', '-t', name)}`);
}

function restyle(style, code) {
  if (code === '0' || code === '') return PLAIN;
  if (code === '1') return { ...style, bold: true };
  if (code === '2') return { ...style, dim: true };
  return { ...style, colour: COLOURS[code] ?? style.colour };
}

function svgOf(lines) {
  let style = PLAIN;
  const cells = lines.flatMap((line, row) => {
    let column = 0;
    // eslint-disable-next-line no-control-regex
    return [...line.matchAll(/\x1b\[([\d;]*)m|(.)/gu)].flatMap(([, codes, character]) => {
      if (codes !== undefined) style = codes.split(';').reduce(restyle, style);
      if (character === undefined) return [];
      const at = `x="${PADDING + CELL.width * column++}" y="${PADDING + CELL.height * (row + 0.8)}"`;
      const look = `fill="${style.colour}" opacity="${style.dim ? 0.6 : 1}" font-weight="${style.bold ? 700 : 400}"`;
      return `<text ${at} ${look}>&#${character.codePointAt(0)};</text>`;
    });
  });
  const size = `width="${2 * PADDING + CELL.width * COLUMNS}" height="${2 * PADDING + CELL.height * lines.length}"`;
  return `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-family="DejaVu Sans Mono" font-size="15">
    <rect ${size} rx="8" fill="#0d1117"/>${cells.join('')}</svg>`;
}

try {
  await capture(['demo'], 'Allow?');
  const [{ id }] = JSON.parse(run(...program, 'ls', '--json'));
  const lines = await capture(['attach', id], 'Deny');
  await mkdir('docs/images', { recursive: true });
  await sharp(Buffer.from(svgOf(lines)), { density: 96 })
    .png({ palette: true, colours: 64, dither: 0 })
    .toFile('docs/images/terminal.png');
} finally {
  tmux('kill-server');
  run(...program, 'down');
  await rm(home, { recursive: true, force: true });
}
