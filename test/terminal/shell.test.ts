import { existsSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { identify } from '../../activities/system/process.ts';
import { render } from '../../src/cli/text.ts';
import { Shell } from '../../src/terminal/shell.ts';
import { makeFolder } from '../support/repo.ts';
import { eventually } from '../support/wait.ts';

/** A shell beside a session that works in place, or in `workspace`. */
function open(workspace?: string) {
  const repo = realpathSync(makeFolder());
  const attached = [];
  const shell = new Shell({
    context: { env: { PATH: process.env.PATH, DEPLOY_TOKEN: 'hunter2-hunter2' } },
    options: {},
    session: {},
    stored: async () => ({ repo, workspace: workspace ?? repo }),
    attach: (text) => attached.push(text) > 0,
  });
  return { shell, repo, attached, run: async (line) => render(await shell.run(line)) };
}

test('output and errors are shown in their order, as text, with how the command ended', async () => {
  const { run } = open();
  expect(await run("!printf 'a\\033[2J\\n'; echo b >&2; cat; echo c; exit 3")).toContain(
    '\n  │ a\\u{1b}[2J\n  │ b\n  │ c\n  └ exit status 3. The agent gets this with your next message.',
  );
});

test('the agent gets the output as data and without secrets, and after !! nothing', async () => {
  const { run, attached } = open();
  expect(await run('!!echo private')).toContain('The agent does not get this.');
  await run('!echo "$DEPLOY_TOKEN it is"');
  expect(attached).toEqual([expect.stringContaining('\n[secret] it is')]);
});

test("a command never runs in the agent's clone, and both the person and the agent are told", async () => {
  const clone = makeFolder();
  const { run, repo, attached } = open(clone);
  expect(await run('!touch made')).toContain(`It ran in ${repo}, not in the agent's clone`);
  expect([repo, clone].map((folder) => existsSync(join(folder, 'made')))).toEqual([true, false]);
  expect(attached[0]).toContain('does not have your changes');
});

test('long output keeps its start and its end, and counts the rest', async () => {
  const { run, attached } = open();
  const shown = await run("!echo first; yes | head -c 5000000; printf 'last'");
  expect(shown).toMatch(/│ first\n(.*\n){99}.*left out.*\n(.*\n){99}.*│ last\n/);
  expect(attached[0]).toMatch(/\nfirst\n.*\n… 4988010 characters left out …\n.*\nlast$/s);
  expect(attached[0].length).toBeLessThan(13_000);
});

test('ending a command ends what it has started, even if that ignores the interrupt', async () => {
  const { shell, run } = open();
  const shown = run("!trap '' INT; sleep 600 & echo $!; wait");
  await eventually(() => shell.running?.output);
  const pid = Number(shell.running.output);
  await expect(run('!true')).rejects.toThrow('still running');
  shell.running.stop();
  expect(await shown).toContain('interrupted');
  await eventually(() => !identify(pid));
});
