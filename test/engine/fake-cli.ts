import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';

export function writeScript(path, body) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  return path;
}

/** The start of a script that passes for a Temporal CLI. */
export function versionLine(server = '1.31.0') {
  return `[ "$1" = --version ] && echo 'temporal version 1.7.0 (Server ${server}, UI 2.49.1)' && exit`;
}
