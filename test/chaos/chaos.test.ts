import { runChaos } from './chaos.ts';

test('sessions come through a short run of random kills with every effect made once', async () => {
  const report = await runChaos({ kills: 8, seed: 1, length: 3 });
  expect(report.problems).toEqual([]);
  expect(report.steps).toBeGreaterThanOrEqual(11);
}, 240_000);
