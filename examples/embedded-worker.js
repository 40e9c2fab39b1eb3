// Runs a session on a worker inside this process, against your own Temporal cluster.
//
//   TEMPORAL_ADDRESS=localhost:7233 node embedded-worker.js explain "Explain what this repository does"
import { connect } from 'belay-agent';
import { startWorker } from 'belay-agent/worker';

const [id, task] = process.argv.slice(2);
const worker = await startWorker();
const belay = await connect();
try {
  // After a crash, the same id and task join the session where it stands.
  const session = await belay.start({ id, task });
  const { state, result } = await session.wait();
  console.log(`${state}: ${result}`);
} finally {
  await belay.close();
  await worker.stop();
}
