import { relative } from 'node:path';
import { plural } from '../../../workflows/protocol/text.ts';
import type { FileChange } from '../../runner/jobs.ts';
import { decode } from '../files/encoding.ts';
import type { SessionContext } from '../session/context.ts';
import { clientsFor, type LanguageClient } from './client.ts';
import { showPlaces } from './navigate.ts';

const WAIT_MS = 3000;
/** For the sandbox's own delay, on top of the server's time. */
const GRACE_MS = 2000;
const MAX_FILES = 200;
const ERRORS_LISTED = 20;

/** Lines about the type errors that applied changes have brought into their files. It starts no server. */
export async function describeTypeErrors(changes: FileChange[], context: SessionContext): Promise<string[]> {
  const byPath = new Map(changes.map((change) => [change.moveTo ?? change.path, change]));
  const signal = AbortSignal.any([context.signal, AbortSignal.timeout(WAIT_MS + GRACE_MS)]);
  const reports = clientsFor([...byPath.keys()], { ...context, signal }).map(({ client, files }) =>
    // The files have changed, so nothing that goes wrong here may fail the call.
    check(client, files, byPath, context).catch(() => []),
  );
  return (await Promise.all(reports)).flat();
}

async function check(
  client: LanguageClient,
  files: string[],
  byPath: Map<string, FileChange>,
  context: SessionContext,
): Promise<string[]> {
  const chosen = files
    .slice(0, MAX_FILES)
    .map((file) => [relative(context.root, file), byPath.get(file)?.before] as const);
  const before = chosen.flatMap(([path, bytes]) =>
    bytes ? [[path, decode(Buffer.from(bytes))] as const] : [],
  );
  const input = { paths: chosen.map(([path]) => path), before: Object.fromEntries(before) };
  const answer = await client.askIfRunning({ action: 'diagnostics', input, timeoutMs: WAIT_MS });
  if (answer.kind === 'slow') return ['[Types were not checked, since the language server is busy.]'];
  if (answer.kind !== 'answer') return [];
  const { errors, checked } = answer.value;
  return [
    ...(errors.length > 0 ? [`This brought in ${plural(errors.length, 'error')}:`] : []),
    ...(await showPlaces(errors.slice(0, ERRORS_LISTED), context)),
    ...(checked < files.length ? [`[Types were checked in ${checked} of ${files.length} files.]`] : []),
  ];
}
