import { existsSync, readFileSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { installService, uninstallService } from '../../src/engine/index.ts';
import { launchdAgent, systemdUnit } from '../../src/engine/service-files.ts';
import { newUser } from '../support/user.ts';
import { writeScript } from './fake-cli.ts';

const KEY = 'sk-test-saved';

/** A user whose service manager is a script, since a test must not change the real one. */
function userWithManager(script) {
  const env = newUser({ ANTHROPIC_API_KEY: KEY, NPM_TOKEN: 'not-a-model-key' });
  for (const name of ['systemctl', 'launchctl']) writeScript(join(env.HOME, 'bin', name), script);
  return { ...env, PATH: join(env.HOME, 'bin') };
}

test('installing saves the keys in a private file and says so, and uninstalling removes them', async () => {
  const env = userWithManager('echo "$@" >> "$HOME/calls"');
  const { file, credentialsFile, notice } = await installService(env);
  expect(readFileSync(file, 'utf8')).toContain('dist/supervisor.js');
  expect(readFileSync(file, 'utf8')).not.toContain(KEY);
  expect(readFileSync(credentialsFile, 'utf8')).toContain(KEY);
  expect(readFileSync(credentialsFile, 'utf8')).not.toContain(env.NPM_TOKEN);
  expect(statSync(credentialsFile).mode & 0o777).toBe(0o600);
  expect(notice).toContain(credentialsFile);

  expect(await uninstallService(env)).toBe(true);
  expect([file, credentialsFile].filter(existsSync)).toEqual([]);
  expect(readFileSync(join(env.HOME, 'calls'), 'utf8')).toMatch(/enable .*belay-.*\n.*disable .*belay-/);
  expect(await uninstallService(env)).toBe(false);
});

test("a cloud's keys are saved only if the configuration has a model there", async () => {
  const env = {
    ...userWithManager('true'),
    AWS_ACCESS_KEY_ID: 'id',
    AWS_SECRET_ACCESS_KEY: 'the-aws-secret',
  };
  const saved = async (more) =>
    readFileSync((await installService({ ...env, ...more })).credentialsFile, 'utf8');
  expect(await saved({})).not.toContain('the-aws-secret');
  expect(await saved({ BELAY_MODEL: 'us.anthropic.claude-opus-5-6' })).toContain('the-aws-secret');
});

test('where the service cannot be enabled, nothing is saved and the cause is given', async () => {
  const env = userWithManager('echo "no bus" >&2; exit 1');
  await expect(installService(env)).rejects.toThrow(/no bus.*belay up/s);
  const left = readdirSync(env.HOME, { recursive: true });
  expect(left.filter((name) => /\.(json|service|plist)$/.test(name))).toEqual([]);
});

test('odd characters in paths stay text', () => {
  const service = { name: 'belay', command: ['/my node', '/$a/100%'], env: { HOME: '/"R&D" <x>\n' } };
  expect(systemdUnit(service)).toContain(
    'ExecStart="/my node" "/$$a/100%%"\nEnvironment="HOME=/\\"R&D\\" <x>\\n"\n',
  );
  expect(launchdAgent(service)).toContain('<string>/"R&#38;D" &#60;x&#62;\n</string>');
});
