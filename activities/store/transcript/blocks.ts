import type { TextBlock } from '../../model/types.ts';

/** The API refuses blank text and lone surrogates. */
export function textBlock(text: string): TextBlock {
  return { type: 'text', text: text.trim() ? text.toWellFormed() : '(nothing)' };
}

/** Belay's own words, marked so that the model can tell them from the user's. */
export function noteBlock(text: string): TextBlock {
  return textBlock(`<belay>\n${text.trim()}\n</belay>`);
}
