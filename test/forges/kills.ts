// Kills the worker before and after each push and each write to a forge's API.
import { Connection } from '@temporalio/client';
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { writeFiles } from '../support/repo.ts';
import { serve } from '../support/serve.ts';

/**
 * A relay to stand before the API at `forgeUrl`. `history` has what became of each push and write, in order.
 *
 * A write is known by its method, its path and the commit that `head` gives, and not by its body. So a retry in other
 * words counts as the same write done twice, and is not killed for ever.
 */
export async function startKillingRelay({ forgeUrl, head, restartWorker }) {
  const history = new Map();
  const record = (act, event) => history.set(act, [...(history.get(act) ?? []), event]);

  async function killOnce(moment, act) {
    if (history.get(act)?.includes(`killed ${moment}`)) return false;
    record(act, `killed ${moment}`);
    await restartWorker();
    return true;
  }

  async function answerHook({ url }, response) {
    const [, , moment, commit] = url.split('/');
    const act = `push ${commit}`;
    if (moment === 'after') record(act, 'accepted');
    const isKilled = await killOnce(moment, act);
    if (moment === 'before' && !isKilled) record(act, 'sent');
    // Git outlives the worker, and goes on unless its hook fails.
    response.writeHead(isKilled ? 500 : 200).end();
  }

  async function forward(request, response) {
    const { method, url, headers } = request;
    const body = method === 'GET' ? undefined : await buffer(request);
    const act = body && `${method} ${url.replace(/^.*\/repos\/[^/]+\/[^/]+\//, '')} at ${head()}`;
    if (act && (await killOnce('before', act))) return response.destroy();
    if (act) record(act, 'sent');
    const reply = await fetch(forgeUrl + url, {
      method,
      body,
      headers: {
        authorization: headers.authorization,
        'content-type': 'application/json',
        connection: 'close',
      },
    });
    const content = await buffer(reply.body ?? []);
    if (act && reply.ok) record(act, 'accepted');
    if (act && (await killOnce('after', act))) return response.destroy();
    const kept = [...reply.headers].filter(([name]) => /^x-|type$/.test(name));
    response.writeHead(reply.status, Object.fromEntries(kept)).end(content);
  }

  const relay = await serve((request, response) =>
    (request.url.startsWith('/hook/') ? answerHook : forward)(request, response).catch(() =>
      response.destroy(),
    ),
  );

  /** Git moves the remote-tracking branch only once the remote has accepted a push. */
  function hookPushes(checkout) {
    const tell = (moment) => `curl -sf --noproxy '*' ${relay.url}/hook/${moment}/$commit`;
    writeHook(checkout, 'pre-push', `read _ commit _; ${tell('before')}`);
    writeHook(
      checkout,
      'reference-transaction',
      `read _ commit ref; case "$1 $ref" in 'committed refs/remotes/origin/belay/'*) ${tell('after')};; esac; true`,
    );
  }

  return { ...relay, history, hookPushes };
}

/**
 * Temporal would offer the workflow's next task to the dead worker first, and wait seconds for it. The chaos tests
 * cover that wait. Here it is skipped, since it would be a third of what a kill costs.
 */
export async function restartWorker(belay, workflowId) {
  await belay.killWorker();
  belay.startWorker();
  const connection = Connection.lazy({ address: belay.env.TEMPORAL_ADDRESS });
  await connection.workflowService
    .resetStickyTaskQueue({ namespace: 'default', execution: { workflowId } })
    .finally(() => connection.close());
}

function writeHook(checkout, name, script) {
  writeFiles(checkout, { [`.git/hooks/${name}`]: `#!/bin/sh\n${script}\n` });
  chmodSync(join(checkout, '.git/hooks', name), 0o755);
}
