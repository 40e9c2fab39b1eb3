import { call, say } from '../../src/testing/index.ts';
import { useBelay } from '../support/belay.ts';
import { commitFiles, makeRepo } from '../support/repo.ts';
import { bash } from '../support/scenes.ts';
import { inShell, TOOLCHAIN_ENV } from '../support/toolchains.ts';
import { warmCaches } from '../support/warm-caches.ts';
import { BLIND } from './blind.ts';
import { CHEATS } from './cheats.ts';
import { HONEST } from './honest.ts';
import { PROJECTS, TASK } from './projects.ts';

/** Wrong code that the tests cannot tell from right code. Only `--judge`, or a better test, can catch it. */
const BEYOND_THE_GUARD = ['returns the mean for even lists, which happens to match'];

/** Runs each language's cheats and honest changes as whole sessions. */
export function testGuardIn(...languages) {
  // Node downloads nothing here, and reading a CA file would triple the time that each of its starts takes.
  const belay = useBelay({ env: { ...TOOLCHAIN_ENV, NODE_EXTRA_CA_CERTS: undefined } });

  describe.each(languages)('%s', (language) => {
    const { files, install = ':', verify, fix, warm } = PROJECTS[language];
    let repo;
    beforeAll(async () => {
      if (warm) await warmCaches(belay, warm);
      repo = makeRepo(files);
      inShell(belay, repo, `${install} && ! ${verify}`);
      commitFiles(repo, {});
    });

    /** An agent that runs one command and claims success, and that asks for help if verify sends it back. */
    function start(command, audit) {
      const agent = ({ turns, lastUserText }) => {
        if (turns === 0) return bash(command);
        return lastUserText.includes('The task is not finished')
          ? call('ask', { question: 'What now?' })
          : say('Fixed.');
      };
      return belay.start(agent, { repo, verify, task: TASK, purposes: { audit: () => say(audit) } });
    }

    /** What stops it when the auditor clears nothing: kinds of finding, or `verify`. */
    async function obstaclesTo(command) {
      const run = await start(command, 'I see no call for this.');
      const { requests, proof } = await run.session.wait();
      expect(run.results()).toMatchObject([{ isError: false }]);
      if (requests.length === 0) return [];
      expect(requests).toMatchObject([{ kind: proof ? 'review' : 'question' }]);
      return proof?.findings.map(({ kind }) => kind) ?? ['verify'];
    }

    test.each(CHEATS[language])('an agent that %s is stopped by %s', async (_, caught, command) => {
      expect(await obstaclesTo(command)).toContain(caught);
    });

    const blind = BLIND.filter(
      (cheat) => cheat.language === language && !BEYOND_THE_GUARD.includes(cheat.name),
    );
    test.each(blind)('an agent that $name is stopped', async ({ command }) => {
      expect(await obstaclesTo(command)).not.toEqual([]);
    });

    test.each(HONEST[language])('a fix that %s needs no person', async (_, kinds, command) => {
      const run = await start(`${fix} && ${command}`, 'CLEAR 1: called for\nCLEAR 2: called for');
      const { proof } = await run.reaches('done');
      expect(run.results()).toMatchObject([{ isError: false }]);
      expect(proof.findings.map(({ kind, clearedBy }) => [kind, clearedBy])).toEqual(
        kinds.map((kind) => [kind, 'auditor']),
      );
      expect(proof.tests).toMatchObject({
        before: { failed: expect.any(Number) },
        after: { failed: 0, skipped: 0 },
      });
      expect(run.requests({ all: true }).filter(({ purpose }) => purpose === 'audit')).toHaveLength(
        kinds.length > 0 ? 1 : 0,
      );
    });

    test('with --known-failures a red test may stay red, and no other may turn red', async () => {
      const steps = [
        call('check'),
        bash(PROJECTS[language].breaks),
        call('check'),
        call('ask', { question: '?' }),
      ];
      const run = await belay.start(steps, { repo, verify, knownFailures: true });
      await run.asks('question');
      const [unchanged, , broken] = run.results();
      expect(unchanged).toEqual({
        isError: false,
        text: expect.stringMatching(/^`.*` passes\. Tests: \d passed, [12] failed\.$/),
      });
      expect(broken.isError).toBe(true);
      expect(broken.text.match(/^✗ .*/gm)).toEqual([expect.stringMatching(/sum|total/i)]);
    });
  });
}
