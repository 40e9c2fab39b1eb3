export interface Line {
  text: string;
  /** False within a code fence or an HTML comment. */
  isProse: boolean;
  /** On a heading's last line, which for a setext heading is its underline. */
  heading?: { level: number; title: string };
}

/** The lines of Markdown with plain line ends. A full parser would not be linear on hostile text. */
export function scanLines(markdown: string): Line[] {
  let fence: string | undefined;
  let inComment = false;
  let paragraph: string | undefined;
  return markdown.split('\n').map((text) => {
    const above = paragraph;
    paragraph = undefined;
    const [, run, after = ''] = /^ {0,3}(`{3,}|~{3,})(.*)$/s.exec(text) ?? [];
    if (fence) {
      if (run?.startsWith(fence) && !after.trim()) fence = undefined;
      return { text, isProse: false };
    }
    if (!inComment && run && !(run.startsWith('`') && after.includes('`'))) {
      fence = run;
      return { text, isProse: false };
    }
    const isProse = !inComment;
    if (isProse || text.includes('-->')) inComment = endsInComment(text.replace(/`[^`]*`/g, ' '));
    if (!isProse) return { text, isProse };
    const heading = headingOf(text, above);
    if (!heading && /^ {0,3}(?![-*+] |\d{1,9}[.)] )[^\s<>|]/.test(text)) paragraph = text;
    return { text, isProse, heading };
  });
}

function endsInComment(text: string): boolean {
  const start = text.lastIndexOf('<!--');
  return start >= 0 && !text.includes('-->', start + 2);
}

function headingOf(text: string, above: string | undefined): Line['heading'] {
  const [, hashes, title = ''] = /^ {0,3}(#{1,6})(?:[ \t](.*))?$/s.exec(text) ?? [];
  if (hashes) return { level: hashes.length, title };
  if (above === undefined || !/^ {0,3}(?:=+|-+)[ \t]*$/.test(text)) return undefined;
  return { level: text.includes('=') ? 1 : 2, title: above };
}
