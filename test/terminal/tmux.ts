import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { packageFile } from '../../activities/system/home.ts';
import { makeFolder } from '../support/repo.ts';
import { eventually } from '../support/wait.ts';

/** Runs the built command in a real terminal, on a tmux server of its own. */
export function openTerminal(args, { cwd, env, columns = 80, rows = 24 }) {
  const socket = join(makeFolder(), 'tmux');
  const tmux = (words, input) =>
    execFileSync('tmux', ['-u', '-f', '/dev/null', '-S', socket, ...words], {
      env: { ...env, LANG: 'C.UTF-8' },
      encoding: 'utf8',
      input,
    });
  const belay = [process.execPath, packageFile('dist/belay.js'), ...args];
  const shell = ['sh', '-c', '"$@"; echo "exit status $?"; read line', 'sh', ...belay];
  tmux(['new-session', '-d', '-x', `${columns}`, '-y', `${rows}`, '-c', cwd, ...shell]);

  const screen = () => tmux(['capture-pane', '-p']);
  return {
    screen,
    /** The screen, with all that has scrolled off it. */
    history: () => tmux(['capture-pane', '-p', '-S', '-']),
    shows: (text) =>
      eventually(() => screen().includes(text), text).catch((error) => {
        throw new Error(`${error.message}\n${screen()}`);
      }),
    press: (...keys) => tmux(['send-keys', ...keys]),
    say: (text) => tmux(['send-keys', '-l', text, ';', 'send-keys', 'Enter']),
    paste: (text) => tmux(['load-buffer', '-', ';', 'paste-buffer', '-p'], text),
    resize: (x, y) => tmux(['resize-window', '-x', `${x}`, '-y', `${y}`]),
    close: () => tmux(['kill-server']),
  };
}
