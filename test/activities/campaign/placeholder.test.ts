import { execFileSync } from 'node:child_process';
import { commandFor, taskFor } from '../../../activities/campaign/placeholder.ts';

const NAME = `a b'c"d $(echo code) \`x\` * $&`;

test.each([
  'printf %s {unit}',
  'printf %s "{unit}"',
  "printf %s '{unit}'",
  'printf %s "$(printf %s {unit})"',
  `: "it's" '\\' \\" \\'; (printf %s {unit})`,
])("a unit's name reaches the shell as data in: %s", (command) => {
  const env = { PATH: process.env.PATH, BELAY_UNIT: NAME };
  expect(execFileSync('bash', ['--norc', '-c', commandFor(command)], { env, encoding: 'utf8' })).toBe(NAME);
});

test('a task gets the name to the letter, even if it has no placeholder', () => {
  expect([taskFor('Fix {unit}', NAME), taskFor('Fix it', 'a.js')]).toEqual([
    `Fix ${NAME}`,
    'Fix it\n\nYour unit is: a.js',
  ]);
});
