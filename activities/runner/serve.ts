import type { Socket } from 'node:net';
import { describeError } from '../system/errors.ts';
import { afterAwake } from './clock.ts';
import type { ActiveJob, JobTable } from './job-table.ts';
import type { Outcome } from './jobs.ts';
import { readOutput } from './output.ts';
import type { Services } from './services.ts';
import { encode, onMessages, type Reply, type Request } from './wire.ts';

const STREAM_EVERY_MS = 100;

/** Answers the one request of a connection. The client may go away at any time; its job goes on. */
export function serve(socket: Socket, jobTable: JobTable, services: Services, onRest: () => void): void {
  const finish = (reply: Reply) => socket.end(encode(reply));
  socket.on('error', () => socket.destroy());
  onMessages<Request>(socket, (request) => {
    if (request.type === 'rest') onRest();
    (request.type === 'consult' ? services.consult(request) : answer(request, jobTable, socket)).then(
      (value) => finish({ type: 'result', value }),
      (error) => finish({ type: 'error', ...describeError(error) }),
    );
  });
}

async function answer(
  request: Exclude<Request, { type: 'consult' }>,
  jobTable: JobTable,
  socket: Socket,
): Promise<unknown> {
  if (request.type === 'ping' || request.type === 'rest') return undefined;
  if (request.type === 'kill-all') return jobTable.stopAll(request.owner);
  const { key } = request;
  const outputFolder = jobTable.records.outputFolder(key);
  const withOutput = (outcome: Outcome | undefined, from = 0) =>
    outcome && 'refusedHosts' in outcome ? { ...outcome, ...readOutput(outputFolder, from) } : outcome;

  switch (request.type) {
    case 'run': {
      const job = jobTable.take(key, request.job, request.secrets);
      if (request.stop) job.stop();
      else if (request.job.kind === 'command' && request.job.background) {
        return withOutput(await outcomeUnless(job.started, job));
      }
      const { streamFrom } = request;
      const endStream = streamFrom === undefined ? undefined : stream(outputFolder, streamFrom, socket);
      return withOutput(await job.outcome.finally(endStream));
    }
    case 'recall':
      return withOutput(await jobTable.recall(key));
    case 'watch': {
      const job = jobTable.active.get(key);
      if (!job) return withOutput(await jobTable.recall(key), request.from);
      const waited = new Promise<void>((resolve) => socket.on('close', afterAwake(request.waitMs, resolve)));
      return withOutput(await outcomeUnless(waited, job), request.from);
    }
    case 'kill':
      jobTable.active.get(key)?.stop();
      return withOutput(await jobTable.recall(key));
  }
}

async function outcomeUnless(sooner: Promise<void>, job: ActiveJob): Promise<Outcome> {
  const outcome = await Promise.race([job.outcome, sooner]);
  return outcome ?? { status: 'running', refusedHosts: [...job.refusedHosts] };
}

/** Sends new output as it comes. Returns the way to send the rest and end. */
function stream(outputFolder: string, from: number, socket: Socket): () => void {
  const send = () => {
    const read = readOutput(outputFolder, from);
    from = read.next;
    if (read.output) socket.write(encode({ type: 'output', ...read } satisfies Reply));
  };
  const timer = setInterval(() => {
    // A frozen client must not make output pile up in memory.
    if (!socket.writableNeedDrain) send();
  }, STREAM_EVERY_MS);
  socket.on('close', () => clearInterval(timer));
  return () => {
    clearInterval(timer);
    send();
  };
}
