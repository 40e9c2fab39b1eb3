// Opens a pull request with the report as its body, and keeps that current.
import type { Status } from '../../workflows/protocol/status.ts';
import { plural } from '../../workflows/protocol/text.ts';
import type { InputOf, OutcomeOf, Work } from '../session/work.ts';
import { maskSecrets } from '../system/secrets.ts';
import { subjectOf } from '../workspace/commit-message.ts';
import { onForge } from './access.ts';
import { newBody, withReport } from './body.ts';
import { markOf } from './marks.ts';
import { readTemplate } from './template.ts';

export function writePull(work: Work, input: InputOf<'writePull'>): OutcomeOf<'writePull'> {
  const { target, status, otherPieces, draft = false } = input;
  const mark = markOf(input.mark, 'body');
  return onForge(work, target, async (forge) => {
    const report = maskSecrets(await work.forges.report(work.session, status), work.secrets());
    const block = { report, mark, otherPieces };
    const found = await (input.number ? forge.getPull(input.number) : forge.findPull(status.branch));
    // One that is closed is ours only if an earlier attempt opened it.
    const known = input.number || found?.state === 'open' || found?.body.includes(mark) ? found : undefined;
    if (known) {
      const body = withReport(known.body, block);
      if (body !== known.body) await forge.updatePull(known.number, { body });
      return { kind: 'written' as const, number: known.number, url: known.url };
    }
    // From the base, since the agent could have rewritten it.
    const template = status.base && (await readTemplate(work.spec.workspace.repo, status.base));
    const { number, url } = await forge.createPull({
      branch: status.branch,
      base: target.base,
      title: titleOf(work, status),
      body: newBody(block, template),
      draft,
    });
    return { kind: 'written' as const, number, url };
  });
}

function titleOf({ spec, secrets }: Work, { units }: Status): string {
  const task = units ? spec.task.replaceAll('{unit}', plural(units.landed, 'unit')) : spec.task;
  return maskSecrets(subjectOf({ task, template: spec.settings.commit.subject }), secrets());
}
