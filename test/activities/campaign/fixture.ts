import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { settingsSchema } from '../../../activities/session/settings/index.ts';
import { FileStore } from '../../../activities/store/file-store.ts';
import { belayHome } from '../../../activities/system/home.ts';
import { inspectRepo } from '../../../activities/workspace/repo.ts';
import { commitFiles, git, makeFolder, makeRepo } from '../../support/repo.ts';

/** A campaign's work on a real repository and store, with no engine. */
export async function makeCampaign({ files = { 'a.js': 'old\n' }, campaign = {}, settings = {} } = {}) {
  const root = makeRepo(files);
  const userHome = makeFolder();
  const workspace = { root, folder: makeFolder(), repo: await inspectRepo(root) };
  const work = {
    home: belayHome({ BELAY_HOME: join(userHome, 'belay') }),
    store: await FileStore.open(makeFolder()),
    session: { id: 'campaign', uuid: randomUUID(), ancestors: [], spec: 'spec' },
    spec: { kind: 'root', settings: settingsSchema.parse(settings), workspace, userHome, campaign },
    secrets: () => ['swordfish-1234'],
  };
  return {
    work,
    change: (changed) => ({ base: git(root, 'rev-parse', 'HEAD'), commit: commitFiles(root, changed) }),
    unit: (name, spec = {}) => ({
      ...work,
      session: { id: `campaign/${name}`, uuid: randomUUID(), ancestors: [work.session.uuid] },
      spec: { ...work.spec, kind: 'unit', variables: { BELAY_UNIT: name }, ...spec },
    }),
  };
}
