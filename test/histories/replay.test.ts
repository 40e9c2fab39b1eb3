import { readFileSync } from 'node:fs';
import { packageFile } from '../../activities/system/home.ts';
import { RELEASES } from '../support/releases.ts';
import { activitiesIn, firstDeparture, readHistories } from './replay.ts';

const bundle = readFileSync(packageFile('dist/workflows.cjs'), 'utf8');
const recorded = (name, file) => readHistories(packageFile(`test/histories/${name}/${file}.json.gz`));

describe.each(RELEASES)('the histories of $name', ({ name }) => {
  test.each(['histories', 'open'])('replay on this build, with the same inputs: %s', async (file) => {
    expect(await firstDeparture(bundle, recorded(name, file))).toBeUndefined();
  });
});

describe('the open histories of 0.1.0', () => {
  const histories = recorded('0.1.0', 'open');

  test('hold all of its 34 activities', () => {
    expect(activitiesIn(histories).size).toBe(34);
  });

  /** The bundle, with `statement` at the start of one of the release's functions. */
  function mutated(name, statement) {
    const start = bundle.indexOf('function release(require');
    const code = bundle
      .slice(start)
      .replace(new RegExp(`function ${name}\\([^)]*\\) ?{`), `$& ${statement};`);
    expect(code.length).toBeGreaterThan(bundle.length - start);
    return bundle.slice(0, start) + code;
  }

  test.each([
    ['a constant key', 'newKey', 'return "key"'],
    ['a key that never advances', 'perform', 'control.keys.used = 0'],
    [
      'a throw in tool approval',
      'settle',
      'if (group[0]?.pending?.kind === "approval") throw new Error("Mutant")',
    ],
    ['a throw in parking on a failure', 'parkOnFailure', 'throw new Error("Mutant")'],
    ["a throw in following a parent's directive", 'obey', 'throw new Error("Mutant")'],
    ['a throw in a change of slots', 'changeSlots', 'throw new Error("Mutant")'],
    ['a throw in host placement', 'settleOn', 'throw new Error("Mutant")'],
  ])('do not replay with %s', async (_, name, statement) => {
    expect(await firstDeparture(mutated(name, statement), histories)).toMatch(/Mutant|had another input/);
  });
});
