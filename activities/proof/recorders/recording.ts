import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { FOLDER_VARIABLE, FORGIVE_VARIABLE, FORGIVEN, type Format } from './protocol.ts';

export const folder = process.env[FOLDER_VARIABLE];

/** Makes this process the one that records, and returns the path for its report. */
export function claimReport(format: Format): string {
  delete process.env[FOLDER_VARIABLE];
  return join(folder ?? '', `${Date.now()}-${process.pid}.${format}`);
}

/** For a runner whose tests have failed. Returns whether it should exit with 0 all the same. */
export function forgive(): boolean {
  if (!folder || !process.env[FORGIVE_VARIABLE]) return false;
  writeFileSync(join(folder, FORGIVEN), '');
  return true;
}
