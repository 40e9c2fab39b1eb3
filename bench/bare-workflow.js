import { proxyActivities } from '@temporalio/workflow';

const { model, tool } = proxyActivities({ startToCloseTimeout: '1m' });

/** The least that an agent's loop can be. Returns the moment at which each step began. */
export async function bare(steps) {
  const moments = [];
  for (let step = 0; step < steps; step++) {
    moments.push(await model());
    await tool();
  }
  return moments;
}
