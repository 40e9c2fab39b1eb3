import { splitEnvironment } from '../../../activities/system/environment.ts';
import { maskSecrets } from '../../../activities/system/secrets.ts';

test.each([
  'NPM_TOKEN',
  'npm_config__authToken',
  'AWS_SECRET_ACCESS_KEY',
  'PGPASSWORD',
  'MYSQL_PWD',
  'STRIPE_KEY',
])('%s is withheld unless listed, and masked either way', (name) => {
  const env = { [name]: 'made-up-value' };
  expect(splitEnvironment(env, [])).toEqual({ passed: {}, withheld: [name], secrets: ['made-up-value'] });
  expect(splitEnvironment(env, [name])).toEqual({ passed: env, withheld: [], secrets: ['made-up-value'] });
});

test.each(['PATH', 'PWD', 'OLDPWD', 'GIT_AUTHOR_NAME', 'TOKENIZERS_PARALLELISM', 'GIT_CONFIG_KEY_0'])(
  '%s is passed',
  (name) => {
    const env = { [name]: 'an ordinary value' };
    expect(splitEnvironment(env, [])).toEqual({ passed: env, withheld: [], secrets: [] });
  },
);

test.each([
  'ANTHROPIC_API_KEY',
  'ANTHROPIC_AUTH_TOKEN',
  'OPENAI_API_KEY',
  'BELAY_STORE_URL',
  'TEMPORAL_ADDRESS',
])('%s is withheld even when listed', (name) =>
  expect(splitEnvironment({ [name]: 'a' }, [name]).withheld).toEqual([name]),
);

test('a URL is a secret when it has a password', () => {
  const env = { A: 'postgres://me:made-up-value@db/app', B: 'http://localhost:3000/@me' };
  expect(splitEnvironment(env, [])).toEqual({
    passed: { B: env.B },
    withheld: ['A'],
    secrets: [env.A, 'made-up-value'],
  });
});

test('short values, common values and paths are not masked', () => {
  const env = { USE_AUTH: 'true', PGPASSWORD: 'postgres', TOKEN_FILE: '/run/a/file' };
  const text = Object.values(env).join(' ');
  expect(maskSecrets(text, splitEnvironment(env, []).secrets)).toBe(text);
});

test('no part of a secret is left, even where two overlap', () => {
  expect(
    maskSecrets('1 abcdefghijkl 2 a.c$&a.c$& 3 abcdefgh', ['abcdefgh', 'efghijkl', 'a.c$&a.c$&', '']),
  ).toBe('1 [secret] 2 [secret] 3 [secret]');
});
