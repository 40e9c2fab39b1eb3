import { Hono } from 'hono';
import type { Client } from '../../client/client.ts';
import type { Session } from '../../client/session.ts';
import { sessionOf } from './request.ts';

const MAX_PATCH_BYTES = 1024 * 1024;

export interface Patch {
  text: string;
  clipped: boolean;
}

/** What a session has changed. */
export function changeRoutes(client: Client): Hono {
  return new Hono().get('/sessions/:id/diff', async (c) => c.json(await patchOf(await sessionOf(client, c))));
}

async function patchOf(session: Session): Promise<Patch> {
  const pieces = [];
  let size = 0;
  for await (const piece of session.diff()) {
    pieces.push(piece);
    if ((size += piece.length) > MAX_PATCH_BYTES) break;
  }
  return {
    text: Buffer.concat(pieces).toString('utf8', 0, MAX_PATCH_BYTES),
    clipped: size > MAX_PATCH_BYTES,
  };
}
