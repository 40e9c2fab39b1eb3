import { type Reply, call, reply, say } from '../testing/index.ts';
import { BANK_FILES, TEST_COMMAND } from './bank-files.ts';
import type { Scenario } from './demo.ts';

const REPLIES: Reply[] = [
  reply(
    say('Three of the five tests fail. I will read the code and the tests.'),
    call('read', { path: 'account.js' }),
    call('read', { path: 'account.test.js' }),
  ),
  reply(
    say(
      '`withdraw` checks the balance against zero, not against the amount, so an account can be overdrawn.',
    ),
    call('edit', { path: 'account.js', old_string: 'this.#cents < 0', new_string: 'this.#cents < cents' }),
  ),
  reply(
    say('`transfer` pays the other account before it knows that the withdrawal will succeed.'),
    call('edit', {
      path: 'account.js',
      old_string: 'other.deposit(cents);\n    this.withdraw(cents);',
      new_string: 'this.withdraw(cents);\n    other.deposit(cents);',
    }),
  ),
  reply(say('Now I will run the tests.'), call('bash', { command: TEST_COMMAND })),
  say(
    'Refuse overdrafts, and withdraw before a transfer pays\n\n' +
      '`withdraw` now compares the balance with the amount. `transfer` takes the money first, so a refused transfer pays nobody.',
  ),
];

export const bankScenario: Scenario = {
  name: 'bank',
  about: [
    'The code has two bugs, and three of its five tests fail.',
    'A rule makes `node` commands ask, so that you see an approval.',
  ],
  files: BANK_FILES,
  script: ({ turns }) => REPLIES[turns] ?? say('The script has no more to say.'),
  start: (client, options) =>
    client.start({
      ...options,
      task: 'Fix the failing tests',
      verify: TEST_COMMAND,
      protect: ['account.test.js', 'reporter.js'],
    }),
};
