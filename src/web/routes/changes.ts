import { Hono } from 'hono';
import { LRUCache } from 'lru-cache';
import { BelayError, UsageError } from '../../../activities/system/errors.ts';
import { readFilePatch } from '../../../activities/workspace/file-patch.ts';
import type { Client } from '../../client/client.ts';
import { compare, type Compared } from '../../client/comparison.ts';
import type { Context } from '../../client/context.ts';
import type { Session } from '../../client/session.ts';
import { sessionOf } from './request.ts';

const MAX_PATCH_BYTES = 1024 * 1024;
const LISTS_KEPT = 20;

interface Patch {
  text: string;
  clipped: boolean;
}

/**
 * What a session has changed. A file's patch is asked for by its place in a list that this server has made for the
 * session, so the two cannot disagree, and nothing from the address reaches git.
 */
export function changeRoutes(client: Client, context: Context): Hono {
  const listed = new LRUCache<string, Compared>({ max: LISTS_KEPT });
  const keyOf = (...parts: unknown[]): string => JSON.stringify(parts);

  async function list(session: Session, unit: string | undefined): Promise<Compared> {
    const compared = await compare(context, session.id, unit);
    listed.set(keyOf(session.id, unit, compared.comparison.from, compared.comparison.to), compared);
    return compared;
  }

  return new Hono()
    .get('/sessions/:id/diff', async (c) => c.json(await patchOf(await sessionOf(client, c))))
    .get('/sessions/:id/changes', async (c) =>
      c.json((await list(await sessionOf(client, c), c.req.query('unit'))).comparison),
    )
    .get('/sessions/:id/changes/:from/:to/:place', async (c) => {
      const session = await sessionOf(client, c);
      const { from, to, place } = c.req.param();
      const { unit, whole } = c.req.query();
      const { comparison, repo } =
        listed.get(keyOf(session.id, unit, from, to)) ?? (await list(session, unit));
      if (comparison.from !== from || comparison.to !== to)
        throw new BelayError('The files have changed since they were listed. Reload the page.');
      const file = comparison.files[Number(place)];
      if (!repo || !file) throw new UsageError(`The list has no file at place ${place}.`);
      return c.json(await readFilePatch(repo, file, whole !== undefined));
    });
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
