import { Argument, type Command } from 'commander';
import { type JsonFlag, define } from '../arguments.ts';

export function demo(program: Command): void {
  define(
    program,
    'demo',
    'watch a real session with a scripted model; needs no key',
    'belay demo',
    'belay demo campaign',
  )
    .addArgument(new Argument('[kind]', 'what to show').choices(['session', 'campaign']).default('session'))
    .action(async (kind: 'session' | 'campaign', flags: JsonFlag) =>
      (await import('../../demo/demo.ts')).runDemo(kind, flags),
    );
}
