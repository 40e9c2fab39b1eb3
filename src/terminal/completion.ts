// What the menu below the input offers: commands after a slash, and files after an `@`. Pure.
import { mentionOf, unfinishedMention } from '../../activities/conversation/prompt/mentions.ts';
import type { Command } from '../conversation/commands.ts';
import { type Input, textOf } from './input.ts';

/** Longer than any mention, so that a huge paste is not searched at each key. */
const REACH = 600;

export interface Completion {
  label: string;
  description?: string;
  /** The input once it is taken. */
  input: Input;
  /** What Enter sends. Without it, Enter only completes, as Tab does. */
  line?: string;
}

export interface Sources {
  commands: Command[];
  /** The best matches first. A folder ends with a slash. */
  findPaths: (query: string) => string[];
}

export function completionsFor(input: Input, { commands, findPaths }: Sources): Completion[] {
  // What Up has brought back leaves the arrow keys to the history.
  if (input.newer.length > 0) return [];
  if (/^\/\S*$/.test(textOf(input))) return completeCommand(input, commands);
  const mention = mentionAtCursor(input);
  if (!mention) return [];
  return findPaths(mention.path).map((path) => completePath(input, mention.text, path));
}

/** A shell command has its own use for `@`. */
export function mentionAtCursor(input: Input): ReturnType<typeof unfinishedMention> {
  const isAtEndOfWord = /^(\s|$)/.test(input.after);
  return isAtEndOfWord && !input.before.startsWith('!')
    ? unfinishedMention(input.before.slice(-REACH))
    : undefined;
}

function completeCommand(input: Input, commands: Command[]): Completion[] {
  const typed = textOf(input).toLowerCase();
  const isTyped = ({ label }: Completion): number => Number(label.toLowerCase() === typed);
  return commands
    .map(({ name, description }) => {
      const line = `/${name}`;
      return { label: line, description, line, input: { ...input, before: `${line} `, after: '' } };
    })
    .filter(({ label }) => label.toLowerCase().startsWith(typed))
    .sort((a, b) => isTyped(b) - isTyped(a));
}

function completePath(input: Input, typed: string, path: string): Completion {
  const mention = mentionOf(path);
  const start = input.before.slice(0, -typed.length);
  // A folder is left unfinished, so that the menu goes on with what it holds.
  const completed = path.endsWith('/')
    ? { ...input, before: start + mention.replace(/"$/, '') }
    : { ...input, before: `${start}${mention} `, after: input.after.replace(/^ /, '') };
  return {
    label: path,
    input: completed,
    line: completed.before.trimEnd() === input.before ? textOf(input) : undefined,
  };
}
