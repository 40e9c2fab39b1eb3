import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { policyOf } from '../../jobs/policy.ts';
import type { Block } from '../../model/types.ts';
import type { Work } from '../../session/work.ts';
import { noteBlock } from '../../store/transcript/blocks.ts';
import { messageOf } from '../../system/errors.ts';
import { escapeOwnTags } from '../../system/outside.ts';
import { maskSecrets } from '../../system/secrets.ts';
import { readPage } from '../../tools/files/read.ts';
import { fileContext } from '../../tools/session/context.ts';
import type { FileContext } from '../../tools/tool.ts';
import { mentionsIn } from './mentions.ts';

const MAX_MENTIONS = 200;
const MAX_ATTACHMENTS = 20;

/** The files that a task or a message names. A mention that is no file, such as `@types/node`, is just text. */
export async function attachments(work: Work, words: string): Promise<Block[]> {
  const mentions = mentionsIn(words).slice(0, MAX_MENTIONS);
  if (mentions.length === 0) return [];
  const context = fileContext(work, await policyOf(work, 'auto'));
  const attached: Block[][] = [];
  for (const mention of mentions) {
    const path = await locate(mention.path, work.spec.workspace.repo.subfolder, context);
    if (!path) continue;
    try {
      if (!context.mayRead(path)) throw new Error('the permission rules do not let it be read');
      if (attached.length === MAX_ATTACHMENTS)
        throw new Error(`a message can attach ${MAX_ATTACHMENTS} files`);
      const { text, images = [] } = await readPage(path, mention, context);
      const shown = escapeOwnTags(`${mention.text}\n${maskSecrets(text, work.secrets())}`);
      attached.push([noteBlock(shown), ...images]);
    } catch (error) {
      work.log.note(`${mention.text} was not attached: ${messageOf(error)}`, 'warning');
    }
  }
  return attached.flat();
}

async function locate(path: string, subfolder: string, context: FileContext): Promise<string | undefined> {
  for (const candidate of [join(subfolder, path), path]) {
    const resolved = await context.resolve(candidate).catch(() => undefined);
    if (resolved && (await stat(resolved).catch(() => undefined))?.isFile()) return resolved;
  }
  return undefined;
}
