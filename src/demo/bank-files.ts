/** Two bugs: an account can be overdrawn, and a transfer that is refused still pays the other account. */
const ACCOUNT = `export class Account {
  #cents = 0;

  get balance() {
    return this.#cents;
  }

  deposit(cents) {
    checkAmount(cents);
    this.#cents += cents;
  }

  withdraw(cents) {
    checkAmount(cents);
    if (this.#cents < 0) throw new RangeError('Insufficient funds');
    this.#cents -= cents;
  }

  transfer(cents, other) {
    other.deposit(cents);
    this.withdraw(cents);
  }
}

function checkAmount(cents) {
  if (!Number.isInteger(cents) || cents <= 0) throw new RangeError('Not a positive amount');
}
`;

const TESTS = `import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Account } from './account.js';

function accountWith(cents) {
  const account = new Account();
  account.deposit(cents);
  return account;
}

test('deposits add up', () => {
  const account = accountWith(100);
  account.deposit(50);
  assert.equal(account.balance, 150);
});

test('a transfer moves money', () => {
  const [from, to] = [accountWith(100), new Account()];
  from.transfer(100, to);
  assert.deepEqual([from.balance, to.balance], [0, 100]);
});

test('an account cannot be overdrawn', () => {
  assert.throws(() => accountWith(100).withdraw(101), /Insufficient funds/);
});

test('nothing can be taken from an empty account', () => {
  assert.throws(() => new Account().withdraw(1), /Insufficient funds/);
});

test('a refused transfer pays nobody', () => {
  const [from, to] = [accountWith(100), new Account()];
  assert.throws(() => from.transfer(500, to), /Insufficient funds/);
  assert.deepEqual([from.balance, to.balance], [100, 0]);
});
`;

/** Node's own reporters follow each failure with a stack, which would fill the screen. */
const REPORTER = `export default async function* (events) {
  const counts = { 'test:pass': 0, 'test:fail': 0 };
  for await (const { type, data } of events) {
    if (!(type in counts)) continue;
    counts[type]++;
    yield (type === 'test:pass' ? 'ok    ' : 'FAIL  ') + data.name + '\\n';
  }
  yield counts['test:pass'] + ' passed, ' + counts['test:fail'] + ' failed\\n';
}
`;

export const TEST_COMMAND = 'node --test --test-reporter ./reporter.js';

export const BANK_FILES = {
  'package.json': `${JSON.stringify({ name: 'bank', type: 'module', scripts: { test: TEST_COMMAND } }, null, 2)}\n`,
  'account.js': ACCOUNT,
  'account.test.js': TESTS,
  'reporter.js': REPORTER,
};
