// Turns one page into Markdown. It has a thread of its own, because a large or tangled page takes seconds.
import { parentPort, workerData } from 'node:worker_threads';
import Turndown from 'turndown';

/** The little of the DOM that the rules use. It is global because Turndown's types refer to it by name. */
declare global {
  interface Element {
    nodeName: string;
    textContent: string;
    children: ArrayLike<Element>;
    previousElementSibling: Element | null;
    getAttribute(name: string): string | null;
  }
}

const CLUTTER = /^(script|style|noscript|template|nav|svg|iframe|button|select)$/i;

const { html, url } = workerData as { html: string; url: string };

const turndown = new Turndown({
  headingStyle: 'atx',
  bulletListMarker: '-',
});
// Do not escape Markdown: a model would read `snake\_case` as a misspelling.
turndown.escape = (text) => text;

function rule(names: RegExp, replacement: (content: string, node: Element) => string): void {
  turndown.addRule(names.source, { filter: (node: Element) => names.test(node.nodeName), replacement });
}

rule(CLUTTER, () => '');
rule(/^TITLE$/, (content) => `${content}\n\n`);
rule(/^IMG$/, (_, node) => node.getAttribute('alt') ?? '');
rule(/^A$/, (content, node) => {
  const href = node.getAttribute('href') ?? '#';
  const leadsAway = content.trim() && !/^(#|javascript:|data:)/i.test(href) && URL.canParse(href, url);
  return leadsAway ? `[${content.trim()}](${new URL(href, url).href})` : content;
});
rule(/^PRE$/, (_, { textContent }) => {
  const fence = textContent.includes('```') ? '~~~~' : '```';
  return `\n\n${fence}\n${textContent.trimEnd()}\n${fence}\n\n`;
});
rule(/^(THEAD|TBODY|TFOOT)$/, (content) => content);
rule(/^T[DH]$/, (content) => ` ${content.replace(/\s+/g, ' ').trim().replaceAll('|', '\\|')} |`);
rule(/^TR$/, (content, { previousElementSibling, children }) => {
  const isHeading = !previousElementSibling && children[0]?.nodeName === 'TH';
  return `\n|${content}\n${isHeading ? `|${' --- |'.repeat(children.length)}\n` : ''}`;
});

parentPort?.postMessage(turndown.turndown(html));
