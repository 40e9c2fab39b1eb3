// The executor lives inside a sandbox and starts its commands. So they share one localhost, and each
// costs a fork instead of a new sandbox.
import { writeFileSync } from 'node:fs';
import { describeError } from '../../system/errors.ts';
import { startShell, type Shell } from '../shell.ts';
import { encode, onMessages } from '../wire.ts';
import { furnish, type Furnishing } from './environment.ts';
import { forwardPorts, proxyIsUp } from './forward.ts';
import { watchHoldings } from './holdings.ts';
import type { Order, Report } from './messages.ts';

const shells = new Map<string, Shell>();

/** Writes without buffering, so that a flood of output waits for the runner instead of filling memory. */
function report(message: Report): void {
  writeFileSync(1, encode(message));
}

async function applyOrder(order: Order): Promise<void> {
  if (order.type === 'input') return shells.get(order.mark)?.write(order.text);
  if (order.type === 'kill') {
    await shells.get(order.mark)?.kill();
    return report({ type: 'killed', mark: order.mark });
  }
  const { mark } = order.spec;
  try {
    if (process.platform === 'linux') await forwardPorts(order.ports);
    const shell = startShell(order.spec, (data) => {
      report({ type: 'data', mark, base64: data.toString('base64') });
    });
    shells.set(mark, shell);
    void shell.ended.then((end) => {
      shells.delete(mark);
      report({ type: 'ended', mark, end, holdsAnything: holdsAnything() });
    });
  } catch (error) {
    report({ type: 'ended', mark, end: { status: 'not-started', problem: describeError(error).message } });
  }
}

const files = JSON.parse(process.argv[2] ?? '') as Furnishing;
// So that a command's `pkill node` passes it by.
process.title = 'belay-executor';
const env = furnish(files, process.env);
await proxyIsUp();
const holdsAnything = watchHoldings();

let applied = Promise.resolve();
onMessages<Order>(process.stdin, (order) => {
  applied = applied.then(() => applyOrder(order));
});
process.stdin.on('close', () => process.exit());
report({ type: 'ready', env });
