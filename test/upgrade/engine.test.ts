import { VERSION } from '../../workflows/protocol/version.ts';
import { eventually, useBelay } from '../support/belay.ts';
import { buildRelease, RELEASES } from '../support/releases.ts';
import { beginScenes, CONFIG, SCENES } from './scenes.ts';

const LONG_MS = 600_000;

describe.each(RELEASES)("work that version $version's engine is in the middle of", (release) => {
  beforeAll(() => void buildRelease(release), LONG_MS);
  const belay = useBelay(() => ({
    engine: true,
    byTurn: true,
    config: CONFIG,
    release: buildRelease(release),
  }));
  let finishers;

  beforeAll(async () => {
    finishers = await beginScenes(belay);
    await belay.upgrade();
    expect(await belay.cli(['up'])).toMatchObject({ status: 0 });
  }, LONG_MS);

  test('moves to this version by itself, with no command sent to it', async () => {
    const query = "ExecutionStatus = 'Running' AND WorkflowType IN ('session', 'campaign')";
    const listed = JSON.parse((await belay.temporal('workflow', 'list', '-q', query, '-o', 'json')).stdout);
    expect(listed.length).toBeGreaterThan(15);
    for (const { execution } of listed) {
      const args = ['workflow', 'query', '-w', execution.workflowId, '--name', 'record', '-o', 'json'];
      await eventually(
        async () =>
          JSON.parse((await belay.temporal(...args)).stdout || '{}').queryResult?.[0].version === VERSION,
        `${execution.workflowId} has moved`,
      );
    }
  });

  test.each(Object.keys(SCENES))('is finished by this build: %s', (name) => finishers[name]());

  test('leaves nothing that `doctor` finds fault with', async () => {
    expect((await belay.cli(['doctor'])).stdout).not.toContain('keeps failing');
  });
});
