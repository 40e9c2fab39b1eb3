import { appendFileSync, copyFileSync, statSync, truncateSync } from 'node:fs';
import type { LogLevel, LogMetadata, Logger } from '@temporalio/common';

const MAX_LOG_BYTES = 10 * 2 ** 20;

/** Moves a full log's lines to `<path>.1`. It copies and truncates, since a process may hold the file open. */
export function rotate(path: string): void {
  if ((statSync(path, { throwIfNoEntry: false })?.size ?? 0) < MAX_LOG_BYTES) return;
  copyFileSync(path, `${path}.1`);
  truncateSync(path);
}

/** Writes a line of JSON for each entry from INFO up, to the file and to `echo`. */
export function fileLogger(path: string, echo?: (line: string) => void): Logger {
  function log(level: LogLevel, message: string, meta: LogMetadata = {}): void {
    if (level === 'TRACE' || level === 'DEBUG') return;
    try {
      const session: unknown = meta.workflowId;
      const entry = { time: new Date(), level, message, pid: process.pid, session, ...meta };
      const line = `${JSON.stringify(entry, plain)}\n`;
      echo?.(line);
      rotate(path);
      appendFileSync(path, line, { mode: 0o600 });
    } catch {
      // A full disk must not bring down the process that would report it.
    }
  }
  return {
    log,
    trace: log.bind(null, 'TRACE'),
    debug: log.bind(null, 'DEBUG'),
    info: log.bind(null, 'INFO'),
    warn: log.bind(null, 'WARN'),
    error: log.bind(null, 'ERROR'),
  };
}

function plain(key: string, value: unknown): unknown {
  if (key === 'taskToken' || key === 'workflowId') return undefined;
  if (value instanceof Error) return value.stack ?? value.message;
  return typeof value === 'bigint' ? String(value) : value;
}
