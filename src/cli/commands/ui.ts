import { type Command, InvalidArgumentError } from 'commander';
import type { ServeOptions } from '../../web/server.ts';
import { type JsonFlag, count, define } from '../arguments.ts';
import { withClient } from '../connect.ts';
import { out } from '../output.ts';
import { cyan, dim } from '../text.ts';

export function ui(program: Command): void {
  define(program, 'ui', 'serve the inbox and the sessions to a browser')
    .option('--port <number>', 'on 127.0.0.1; by default the last one used, or 8234', count)
    .option('--public-url <url>', 'also admit your own tunnel at this address, for a phone', origin)
    .option('--new-token', 'sign every browser out')
    .action(({ json, ...options }: JsonFlag & ServeOptions) =>
      withClient(async (client, context) => {
        const { serve, linksOf } = await import('../../web/server.ts');
        await client.revive();
        const served = await serve(context, options);
        const { url, publicUrl } = linksOf(served);
        if (json) out.json({ url, publicUrl }, { compact: true });
        else {
          out.print(
            ['Open ', cyan(url)],
            publicUrl && ['or   ', cyan(publicUrl)],
            dim('Whoever has the link can run commands as you.'),
            dim(served.close ? 'Ctrl-C ends the server. Sessions go on.' : 'It was running already.'),
          );
        }
        if (!served.close) return;
        await new Promise((ended) => process.once('SIGINT', ended).once('SIGTERM', ended));
        served.close();
      }),
    );
}

function origin(text: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url && /^https?:$/.test(url.protocol) && url.href === `${url.origin}/`) return url.origin;
  throw new InvalidArgumentError('Expected an address with no path, such as https://belay.example.com.');
}
