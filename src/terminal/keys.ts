// Ink's own reader cannot tell a pasted line break from Enter, nor Backspace from Delete. Node's can.
import { type Interface, type Key as Keypress, emitKeypressEvents } from 'node:readline';

const [MARK_PASTES, PLAIN_PASTES] = ['\x1b[?2004h', '\x1b[?2004l'];
/** How long a lone Esc waits to see whether it begins a longer code. */
const ESCAPE_MS = 50;
/** The two ways in which terminals that can send Shift-Enter at all do so. */
const SHIFT_ENTER = ['\x1b[13;2u', '\x1b[27;2;13~'];

/** A key is named as in `ctrl+w`, `alt+left` or `return`. Text is `typed` or `pasted`. */
export interface Key {
  name: string;
  text?: string;
}

/** Puts the terminal in raw mode and reads keys. Returns the function that restores it. */
export function readKeys(onKey: (key: Key) => void): () => void {
  const { stdin, stdout } = process;
  let paste: string | undefined;
  const listener = (_: unknown, keypress: Keypress): void => {
    if (keypress.name === 'paste-start') paste = '';
    else if (paste === undefined) onKey(keyOf(keypress));
    else if (keypress.name !== 'paste-end') paste += keypress.sequence;
    else {
      onKey({ name: 'pasted', text: paste.replace(/\r\n?/g, '\n') });
      paste = undefined;
    }
  };
  const release = (): void => {
    process.off('exit', release);
    stdout.write(PLAIN_PASTES);
    stdin.off('keypress', listener).setRawMode(false).pause();
  };
  emitKeypressEvents(stdin, { escapeCodeTimeout: ESCAPE_MS } as unknown as Interface);
  stdin.setRawMode(true).on('keypress', listener).resume();
  stdout.write(MARK_PASTES);
  process.on('exit', release);
  return release;
}

function keyOf({ name = '', sequence = '', ctrl, meta, shift }: Keypress): Key {
  if (SHIFT_ENTER.includes(sequence)) return { name: 'enter' };
  if (/^\P{Cc}+$/u.test(sequence)) return { name: 'typed', text: sequence };
  if (name === 'tab' && shift) return { name: 'shift+tab' };
  if (name === 'escape') return { name };
  return { name: `${ctrl ? 'ctrl+' : ''}${meta ? 'alt+' : ''}${name}` };
}
