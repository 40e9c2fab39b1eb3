import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { escapeId } from '../../activities/workspace/names.ts';
import { git } from './repo.ts';

/** The means to watch a session. Only `session`, `reaches`, `asks` and `events` use Temporal or the store. */
export function watchRun({ model, paths }, session, repo, inPlace = false) {
  const { id } = session;
  /** Undefined until it has been made. Its folder's name ends in random digits. */
  function workspace() {
    if (inPlace) return repo;
    const folders = [paths.workspaces, paths.plainWorkspaces]
      .filter(existsSync)
      .flatMap((top) => readdirSync(top).map((name) => join(top, name)));
    const folder = folders.find((path) => basename(path).replace(/[.-][0-9a-f]{6}$/, '') === escapeId(id));
    return folder && join(folder, 'files');
  }
  const own = () => model.requests.filter((request) => request.session === id);

  /** Waits until the session ends or needs a person, and checks which. */
  async function reaches(state) {
    const status = await session.wait();
    const why = JSON.stringify(status.problem ?? status.result ?? status.requests);
    assert.equal(status.state, state, `${id} is ${status.state}, and not ${state}: ${why}`);
    return status;
  }

  /** What the model was sent for this session's steps or, with `all`, for anything in its family. */
  function requests({ all = false } = {}) {
    return all
      ? model.requests.filter((request) => request.session.split('.')[0] === id)
      : own().filter(({ purpose }) => ['step', 'plan'].includes(purpose));
  }

  return {
    ...{ id, repo, session, reaches, requests },
    get workspace() {
      return workspace();
    },
    /** Waits for a request, and checks its kind. */
    async asks(kind) {
      const [request] = (await reaches('waiting')).requests;
      assert.equal(request?.kind, kind, `${id} has no ${kind} request first, but ${JSON.stringify(request)}`);
      return request;
    },
    /** The turn of each of its requests to the model. One that is there twice was asked for again. */
    turns: () =>
      own()
        .filter(({ purpose }) => purpose !== 'memory')
        .map(({ turns }) => turns),
    /** The tool results that the model has been sent, in order. */
    results: () => requests().flatMap(({ results }) => results),
    async events(type) {
      const events = [];
      for await (const event of session.events()) if (!type || event.type === type) events.push(event);
      return events;
    },
    /** A file on the result branch. */
    landed: (path) => git(repo, 'show', `belay/${id}:${path}`),
    /** A file in the workspace on this machine, or undefined. */
    file(path) {
      const file = workspace() && join(workspace(), path);
      return file && existsSync(file) ? readFileSync(file, 'utf8') : undefined;
    },
  };
}
