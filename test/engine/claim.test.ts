import { spawn } from 'node:child_process';
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { belayHome } from '../../activities/system/home.ts';
import { identify } from '../../activities/system/process.ts';
import { claim, claimHolder } from '../../src/engine/claim.ts';
import { terminate } from '../../src/engine/processes.ts';
import { newUser } from '../support/user.ts';

const bystander = () => identify(spawn('sleep', ['60']).pid);

test('of many bidders exactly one wins, also each time the winner is killed', async () => {
  const home = belayHome(newUser());
  let bidders = Array.from({ length: 8 }, bystander);
  while (bidders.length > 0) {
    const won = await Promise.all(bidders.map((bidder) => claim(home, bidder)));
    const holder = await claimHolder(home);
    expect(bidders.filter((_, index) => won[index])).toEqual([holder]);
    await terminate(holder, 0);
    bidders = bidders.filter((_, index) => !won[index]);
  }
});

test('a claim whose pid now belongs to another process holds nothing', async () => {
  const home = belayHome(newUser());
  const stranger = bystander();
  mkdirSync(join(home.engine, 'claims-v1'), { recursive: true });
  symlinkSync(`${stranger.pid}@an earlier time`, join(home.engine, 'claims-v1/1'));
  expect(await claimHolder(home)).toBeUndefined();
  await terminate(stranger, 0);
});
