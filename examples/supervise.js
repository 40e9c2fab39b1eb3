// Starts a session in the current repository, prints its calls, and answers its requests by a policy:
// edits are approved, and all else is denied.
//
//   node supervise.js fix-typos "Fix the typos in the README"
import { connect } from 'belay-agent';

const [id, task] = process.argv.slice(2);
const belay = await connect({ by: 'supervise.js' });
const session = await belay.start({ id, task, mode: 'ask' });

for await (const event of session.events({ follow: true })) {
  if (event.type === 'tool-ended') console.log(event.summary);
  if (event.type !== 'request') continue;
  const { id: request, kind, summary } = event.request;
  if (kind === 'tool' && summary.startsWith('edit ')) await session.approve({ request });
  else await session.deny({ request, message: 'Only edits are allowed here.' });
}

const { state, branch } = await session.status();
console.log(`${state}: ${branch}`);
await belay.close();
