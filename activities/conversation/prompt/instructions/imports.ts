// Finds the `@path` imports of a Markdown text. A Markdown parser can take quadratic time on a hostile file.

const FENCE = /^[\s>]*(?:(?:[-*+]|\d+[.)]) +)?(`{3,}(?!.*`)|~{3,})/;
const LIST_ITEM = /^ {0,3}([-*+]|\d+[.)])\s/;
const INDENTED = /^( {4}|\t)/;
const CODE_SPAN = /(?<!`)(`+)(?!`)[^]*?(?<!`)\1(?!`)/g;
const COMMENT = /<!--[^]*?(?:-->|$)/g;
/** A space in a path is written `\ `. */
const MENTION = /(?<=^|[\s(*])@((?:\\ |[^\s`"',;()<>*]){1,500})/g;
const CLEARLY_A_PATH = /^(\.\.?|~)\/|\.(md|mdx|markdown|txt|rst|json|ya?ml|toml)$/i;

/** The paths that `text` mentions outside code and comments, in order, each once. */
export function importsIn(text: string): string[] {
  const prose = withoutCodeBlocks(text)
    .split('\n\n')
    .map((paragraph) => paragraph.replace(CODE_SPAN, '`'))
    .join('\n\n')
    .replace(COMMENT, ' ');
  const paths = [...prose.matchAll(MENTION)].map(([, path = '']) =>
    path.replaceAll('\\ ', ' ').replace(/#.*|[.:!?]{1,3}$/, ''),
  );
  return [...new Set(paths)].filter(Boolean);
}

/** Whether a mention that leads to no file is a mistake, unlike `@types/node` or `@alice`. */
export function isClearlyAPath(mention: string): boolean {
  return CLEARLY_A_PATH.test(mention);
}

/** Whether `text` says nothing but these imports. */
export function hasOnlyImports(text: string, imports: string[]): boolean {
  return text.split(/\s+/).every((word) => word.startsWith('@') && imports.includes(word.slice(1)));
}

function withoutCodeBlocks(text: string): string {
  const lines: string[] = [];
  let openFence: string | undefined;
  let inList = false;
  for (const line of text.split('\n')) {
    const fence = FENCE.exec(line.slice(0, 200))?.[1];
    const isIndented = INDENTED.test(line);
    // Indentation makes code only where it continues neither a paragraph nor a list.
    const isCode = openFence ?? fence ?? (isIndented && !inList && !lines.at(-1));
    if (!openFence && !isIndented && line.trim())
      inList = LIST_ITEM.test(line) || (inList && /^ /.test(line));
    if (!openFence) openFence = fence;
    else if (fence?.startsWith(openFence) && line.trimEnd().endsWith(fence)) openFence = undefined;
    lines.push(isCode ? '' : line.trim());
  }
  return lines.join('\n');
}
