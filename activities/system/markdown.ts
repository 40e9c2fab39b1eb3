import { visible } from '../../workflows/protocol/text.ts';

/** Keeps the text's own emphasis, lists and code. `<` and `![` could hide text or load a picture, so a line that has one is shown to the letter. */
export function plainMarkdown(text: string): string {
  return visible(text.replaceAll('\r\n', '\n')).replace(/^.*(<|!\[).*$/gm, (line) =>
    line.replace(/[\\<`[]/g, '\\$&'),
  );
}
