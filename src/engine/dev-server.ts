// How Belay runs Temporal's dev server. The engine and the tests share these settings.
import { LOOPBACK, type Ports } from './ports.ts';

export const NAMESPACE = 'default';
export const TASK_QUEUE = 'belay';

const PRAGMAS = {
  journal_mode: 'WAL',
  // NORMAL is barely faster, and can lose commits in a power cut.
  synchronous: 'FULL',
};

const DYNAMIC_CONFIG = {
  // The stock rate makes every activity wait about 50 ms for its turn.
  'history.transferProcessorMaxPollRPS': 2000,
  // The stock second would be added to each retry, such as that of a dead worker's activity.
  'history.timerProcessorMaxTimeShift': '"100ms"',
  'system.enableActivityEagerExecution': true,
  // One worker serves the queue, so further partitions only leave tasks where nobody is polling.
  'matching.numTaskqueueReadPartitions': 1,
  'matching.numTaskqueueWritePartitions': 1,
};

const SEARCH_ATTRIBUTES = {
  BelayState: 'Keyword',
  BelayRepo: 'Keyword',
  BelayRoot: 'Keyword',
  BelayCost: 'Double',
};

/** The server's whole environment. It needs nothing of the user's, and must not report home. */
export const SERVER_ENVIRONMENT = { TEMPORAL_VERSION_CHECK_DISABLED: '1' };

/** Keeps the user's own Temporal settings away from a command that is meant for the dev server. */
export const IGNORE_PROFILES = ['--disable-config-file', '--disable-config-env'];

export function serverArguments(ports: Ports, database: string): string[] {
  return [
    ...['server', 'start-dev', '--ip', LOOPBACK, '--db-filename', database],
    ...['--port', `${ports.grpc}`, '--ui-port', `${ports.ui}`, '--http-port', `${ports.http}`],
    ...['--log-format', 'json', '--log-level', 'error'],
    ...pairs('--sqlite-pragma', PRAGMAS),
    ...pairs('--dynamic-config-value', DYNAMIC_CONFIG),
    ...pairs('--search-attribute', SEARCH_ATTRIBUTES),
  ];
}

/** Whether the server has printed that it is up. An open port would not do: it may be another server's. */
export function hasAnnounced(output: string, ports: Ports): boolean {
  return new RegExp(`Server:\\s+\\S+:${ports.grpc}\\b`).test(output);
}

export function addressOf(ports: Ports): string {
  return `${LOOPBACK}:${ports.grpc}`;
}

export function uiOf(ports: Ports): string {
  return `http://${LOOPBACK}:${ports.ui}`;
}

function pairs(flag: string, values: object): string[] {
  return Object.entries(values).flatMap(([key, value]) => [flag, `${key}=${value}`]);
}
