import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { connect } from 'node:net';
import { messageOf } from '../../activities/system/errors.ts';
import type { Environment } from '../../activities/system/home.ts';
import { rootCause } from '../../activities/system/http.ts';
import { CA_VARIABLES, proxyFor } from '../../activities/system/proxy.ts';
import { failed, ok, warning, type Verdict } from './findings.ts';

const PATIENCE_MS = 5000;

/** Whether the proxy that `env` names answers, and its certificates can be read. No request is sent. */
export async function checkNetwork(env: Environment): Promise<Verdict> {
  const files = CA_VARIABLES.filter((name) => env[name] && name !== 'SSL_CERT_DIR');
  for (const name of files) {
    const problem = await readFile(env[name] ?? '')
      .then((bytes) => void new X509Certificate(bytes))
      .catch(messageOf);
    if (problem)
      return warning(`${name} names no certificate that can be read: ${problem}`, 'Point it at a PEM file.');
  }
  const trust = files.length > 0 ? `; also trusts ${files.join(', ')}` : '';
  const proxy = proxyFor(new URL('https://outside.invalid'), env);
  if (!proxy) return ok(`no proxy${trust}`);

  const port = Number(proxy.port) || (proxy.protocol === 'https:' ? 443 : 80);
  const socket = connect(port, proxy.hostname.replace(/^\[|\]$/g, ''));
  try {
    await once(socket, 'connect', { signal: AbortSignal.timeout(PATIENCE_MS) });
    return ok(`through the proxy ${proxy.origin}${trust}`);
  } catch (error) {
    return failed(
      `The proxy ${proxy.origin} does not answer: ${rootCause(error)}`,
      'Correct HTTPS_PROXY, or unset it.',
    );
  } finally {
    socket.destroy();
  }
}
