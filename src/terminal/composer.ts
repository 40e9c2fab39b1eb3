import { type Choice, choicesOf } from '../conversation/choices.ts';
import type { Request } from '../../workflows/protocol/status.ts';
import { type Completion, type Sources, completionsFor } from './completion.ts';
import { type Input, cleared, edit, withText, textOf } from './input.ts';
import type { Key } from './keys.ts';

/** What a person is writing, and where they are in the menu. */
export interface Composer {
  input: Input;
  selected: number;
  /** Until the next edit. */
  isMenuClosed?: boolean;
}

export type Intent =
  | { kind: 'submit' | 'run'; text: string }
  | { kind: 'choose'; choice: Choice }
  | { kind: 'interrupt' | 'end-command' | 'switch-mode' | 'redraw' | 'suspend' | 'leave' };

interface Situation {
  sources: Sources;
  /** The open request, once the person can have read it. */
  request?: Request;
  /** One of the person's own, begun with `!`. */
  isCommandRunning?: boolean;
}

export function menuOf(composer: Composer, sources: Sources): { menu: Completion[]; selected?: Completion } {
  const menu = composer.isMenuClosed ? [] : completionsFor(composer.input, sources);
  // A new listing of files may be shorter.
  return { menu, selected: menu[composer.selected] ?? menu[0] };
}

/**
 * What one key does. Pure. Requests are answered with digits, and only from an empty input, because a letter
 * may be the start of a sentence.
 */
export function press(
  composer: Composer,
  key: Key,
  { sources, request, isCommandRunning }: Situation,
): [Composer, Intent?] {
  const { input } = composer;
  const text = textOf(input);
  const { menu, selected } = menuOf(composer, sources);
  const typing = (next: Input): Composer => ({ input: next, selected: 0 });
  const choice = request && text === '' && key.name === 'typed' && choicesOf(request)[Number(key.text) - 1];
  if (choice) return [composer, { kind: 'choose', choice }];

  switch (key.name) {
    case 'return': {
      if (input.before.endsWith('\\'))
        return [typing({ ...input, before: `${input.before.slice(0, -1)}\n` })];
      if (selected && !selected.line) return [typing(selected.input)];
      const line = selected?.line ?? text;
      const kind = line.startsWith('!') ? 'run' : 'submit';
      return line.trim() ? [typing(cleared(withText(input, line))), { kind, text: line }] : [composer];
    }
    case 'tab':
      return [selected ? typing(selected.input) : composer];
    case 'shift+tab':
      return [composer, { kind: 'switch-mode' }];
    case 'up':
    case 'down': {
      if (!selected) break;
      const next = menu.indexOf(selected) + (key.name === 'up' ? -1 : 1);
      return [{ input, selected: (next + menu.length) % menu.length }];
    }
    case 'escape':
      if (!selected) return [composer, { kind: isCommandRunning ? 'end-command' : 'interrupt' }];
      // The start of a command is of no use alone, but the words around a mention are.
      return [/^\/\S*$/.test(text) ? typing(withText(input, '')) : { ...composer, isMenuClosed: true }];
    case 'pasted':
      // Enter must send a paste that happens to end with a word such as `@alice`.
      return [{ ...typing(edit(input, key)), isMenuClosed: key.text?.includes('@') }];
    case 'ctrl+c':
      if (isCommandRunning) return [composer, { kind: 'end-command' }];
      return text === '' ? [composer, { kind: 'leave' }] : [typing(cleared(input))];
    case 'ctrl+d':
      if (text !== '') break;
      return [composer, { kind: 'leave' }];
    case 'ctrl+l':
      return [composer, { kind: 'redraw' }];
    case 'ctrl+z':
      return [composer, { kind: 'suspend' }];
  }
  return [typing(edit(input, key))];
}
