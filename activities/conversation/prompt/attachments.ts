import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { policyOf } from '../../jobs/policy.ts';
import type { Block } from '../../model/types.ts';
import type { Work } from '../../session/work.ts';
import { noteBlock } from '../../store/transcript/blocks.ts';
import { messageOf } from '../../system/errors.ts';
import { maskSecrets } from '../../system/secrets.ts';
import { readPage } from '../../tools/files/read.ts';
import { fileContext } from '../../tools/session/context.ts';
import type { FileContext } from '../../tools/tool.ts';

const MAX_MENTIONS = 200;
const MAX_ATTACHMENTS = 20;
const MENTION = /(?<=^|[\s(`"'])@([^\s`"',;:()]{1,500})(?::(\d+)(?:-(\d+))?)?/g;

interface Mention {
  text: string;
  path: string;
  offset?: number;
  limit?: number;
}

/** The files that a task names as `@path` or `@path:10-40`. A mention that is no file, such as `@types/node`, is just text. */
export async function attachments(work: Work, task: string): Promise<Block[]> {
  const context = fileContext(work, await policyOf(work, 'auto'));
  const attached: Block[][] = [];
  for (const mention of mentionsIn(task).slice(0, MAX_MENTIONS)) {
    const path = await locate(mention.path, work.spec.workspace.repo.subfolder, context);
    if (!path) continue;
    try {
      if (!context.mayRead(path)) throw new Error('the permission rules do not let it be read');
      if (attached.length === MAX_ATTACHMENTS) throw new Error(`a task can attach ${MAX_ATTACHMENTS} files`);
      const { text, images = [] } = await readPage(path, mention, context);
      attached.push([noteBlock(`${mention.text}\n${maskSecrets(text, work.secrets())}`), ...images]);
    } catch (error) {
      work.log.note(`${mention.text} was not attached: ${messageOf(error)}`, 'warning');
    }
  }
  return attached.flat();
}

function mentionsIn(task: string): Mention[] {
  const mentions = [...task.matchAll(MENTION)].map(([text, path = '', first, last = first]): Mention => {
    if (first === undefined) return { text: text.replace(/[.!?]+$/, ''), path: path.replace(/[.!?]+$/, '') };
    const [from, to] = [
      Math.max(1, Math.min(Number(first), Number(last))),
      Math.max(Number(first), Number(last), 1),
    ];
    return { text, path, offset: from, limit: to - from + 1 };
  });
  return [...new Map(mentions.map((mention) => [mention.text, mention])).values()];
}

async function locate(path: string, subfolder: string, context: FileContext): Promise<string | undefined> {
  for (const candidate of [join(subfolder, path), path]) {
    const resolved = await context.resolve(candidate).catch(() => undefined);
    if (resolved && (await stat(resolved).catch(() => undefined))?.isFile()) return resolved;
  }
  return undefined;
}
