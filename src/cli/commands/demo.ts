import type { Command } from 'commander';
import { type JsonFlag, define } from '../arguments.ts';

export function demo(program: Command): void {
  define(program, 'demo', 'watch a real session with a scripted model; needs no key').action(
    async (flags: JsonFlag) => (await import('../../demo/demo.ts')).runDemo(flags),
  );
}
