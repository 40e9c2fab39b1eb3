#!/usr/bin/env node
import { hasCode } from '../../activities/system/errors.ts';
import { EXIT, fail } from './exit.ts';
import { runProgram } from './program.ts';

// A reader such as `head` may leave early, and a terminal may close. Neither is worth a message.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error) => process.exit(hasCode(error, 'EPIPE') ? process.exitCode : EXIT.error));
}
process.on('uncaughtException', (error) => {
  fail(error);
  process.exit();
});

await runProgram(process.argv);
