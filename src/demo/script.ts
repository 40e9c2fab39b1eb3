import { type Reply, type Script, call, reply, say } from '../testing/index.ts';
import { TEST_COMMAND } from './repo.ts';

/** Time to read one step before the next begins. */
const PACE_MS = 500;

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

/** Goes by the conversation, so that a request that is sent again gets the same reply. */
export function bankScript(isWatched: boolean): Script {
  return ({ turns }) => ({
    ...(REPLIES[turns] ?? say('The script has no more to say.')),
    delayMs: isWatched ? PACE_MS : 0,
  });
}
