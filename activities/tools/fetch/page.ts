import { once } from 'node:events';
import { MIMEType } from 'node:util';
import { Worker } from 'node:worker_threads';
import { messageOf } from '../../system/errors.ts';
import { packageFile } from '../../system/home.ts';
import { ToolError, type ToolResult } from '../tool.ts';
import { MAX_BYTES, type Network, download } from './download.ts';

const TIME_LIMIT_MS = 30_000;
const CONVERSION_MB = 512;

/** A URL's text, as Markdown if it is HTML. Failures become a `ToolError`, so that the model can act on them. */
export async function fetchPage(start: URL, network: Network, limitMs = TIME_LIMIT_MS): Promise<ToolResult> {
  const timeout = AbortSignal.timeout(limitMs);
  const signal = AbortSignal.any([network.signal, timeout]);
  try {
    const { url, status, type, bytes, clipped } = await download(start, { ...network, signal });
    const { subtype, params } = new MIMEType(type);
    const text = new TextDecoder(params.get('charset') ?? undefined).decode(bytes);
    const body = subtype.includes('html') ? await toMarkdown(text, url, signal) : text;
    const isError = status >= 400;
    const parts = [
      isError && `[The server answered ${status}.]`,
      url !== start && `[Redirected to ${url.href}]`,
      clipped && `[Only the first ${MAX_BYTES / 1024 / 1024} MB were read.]`,
      body.trim() ? body : '[The page has no text. It may need JavaScript.]',
    ];
    return { text: parts.filter(Boolean).join('\n'), isError, outside: url.host };
  } catch (error) {
    if (error instanceof ToolError || network.signal.aborted) throw error;
    // A host with several addresses fails with an error for each, and no message of its own.
    const cause = messageOf(error instanceof AggregateError ? error.errors[0] : error);
    throw new ToolError(
      `${start.href} could not be fetched: ${timeout.aborted ? `it took more than ${limitMs / 1000} s` : cause}.`,
    );
  }
}

async function toMarkdown(html: string, url: URL, signal: AbortSignal): Promise<string> {
  const thread = new Worker(packageFile('dist/markdown.js'), {
    workerData: { html, url: url.href },
    resourceLimits: { maxOldGenerationSizeMb: CONVERSION_MB },
  });
  try {
    const [markdown] = (await once(thread, 'message', { signal })) as [string];
    return markdown;
  } finally {
    await thread.terminate();
  }
}
