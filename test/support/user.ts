import { join } from 'node:path';
import { stopEngine } from '../../src/engine/index.ts';
import { defer } from './cleanup.ts';
import { makeFolder } from './repo.ts';
import { temporalCli } from './temporal.ts';

/** The environment of a user with a new, empty home. An engine that is started in it is stopped afterwards. */
export function newUser(more = {}) {
  const HOME = makeFolder();
  const env = {
    PATH: process.env.PATH,
    HOME,
    USER: 'tester',
    BELAY_HOME: join(HOME, '.belay'),
    BELAY_TEMPORAL_CLI: temporalCli,
    ...more,
  };
  defer(() => stopEngine(env));
  return env;
}
