// Stands between a worker and an MCP server. When the worker closes this process's input, or dies, the server
// ends with all that it has started. Many servers would otherwise run on: they hold timers, or run under npx.
import { spawn } from 'node:child_process';

const GRACE_MS = 500;

const [command = '', ...args] = process.argv.slice(2);
const server = spawn(command, args, { stdio: ['pipe', 'inherit', 'inherit'], detached: true });

function signalGroup(signal: NodeJS.Signals): void {
  try {
    if (server.pid) process.kill(-server.pid, signal);
  } catch {
    // All of it has ended already.
  }
}

/** In the order that the protocol asks for: end of input, SIGTERM, SIGKILL. */
function endServer(): void {
  server.stdin.end();
  setTimeout(() => signalGroup('SIGTERM'), GRACE_MS);
  setTimeout(() => process.exit(1), 2 * GRACE_MS);
}

process.on('exit', () => signalGroup('SIGKILL'));
for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, endServer);
// Not piped: a server that has stopped reading would keep the end of the input from being seen.
process.stdin.on('data', (data) => server.stdin.write(data)).on('close', endServer);
server.stdin.on('error', endServer);
server.on('exit', (code) => process.exit(code ?? 1));
server.on('error', (error: NodeJS.ErrnoException) => {
  console.error(error.code === 'ENOENT' ? `The command ${command} was not found.` : error.message);
  process.exit(1);
});
