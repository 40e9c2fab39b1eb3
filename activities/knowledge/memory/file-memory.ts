import { readdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import { BelayError, hasCode, ifExists, messageOf } from '../../system/errors.ts';
import { makePrivateFolder, writeDurably } from '../../system/files.ts';
import { readFrontMatter } from '../../system/front-matter.ts';
import { readText } from '../../system/text-file.ts';
import type { Fact, Memory } from './facts.ts';
import { need } from './needs.ts';

const MAX_BYTES = 16 * 1024;
const EXTENSION = /\.(md|txt)$/i;
const conditions = z.object({ needs: z.array(need), replaces: z.array(z.string()).default([]) });

/** A Markdown file for each fact, so that sessions and people can write at the same time with no lock. */
export class FileMemory implements Memory {
  constructor(readonly folder: string) {}

  async read(): ReturnType<Memory['read']> {
    const facts: Fact[] = [];
    const problems: string[] = [];
    for (const name of await this.names()) {
      const path = join(this.folder, name);
      try {
        facts.push({ id: idOf(name), ...(await readFact(path)) });
      } catch (error) {
        // Another session may have just replaced it.
        if (!hasCode(error, 'ENOENT')) problems.push(`The fact in ${path} was not read: ${messageOf(error)}`);
      }
    }
    return { facts, problems };
  }

  async put({ id, text, date, source, needs, replaces }: Fact): Promise<void> {
    await makePrivateFolder(this.folder);
    const fields = Object.entries({ source, needs, replaces }).flatMap(([name, value]) =>
      value === undefined ? [] : `${name}: ${JSON.stringify(value)}`,
    );
    const header = ['version: 1', `date: ${date}`, ...fields].join('\n');
    await writeDurably(join(this.folder, `${id}.md`), `---\n${header}\n---\n\n${text}\n`);
  }

  async delete(id: string): Promise<void> {
    const names = (await this.names()).filter((name) => idOf(name) === id);
    await Promise.all(names.map((name) => rm(join(this.folder, name), { force: true })));
  }

  private async names(): Promise<string[]> {
    const names = (await ifExists(readdir(this.folder))) ?? [];
    return names.filter((name) => EXTENSION.test(name) && !name.startsWith('.'));
  }
}

function idOf(name: string): string {
  return name.replace(EXTENSION, '');
}

/** A file that a person writes needs no header. */
async function readFact(path: string): Promise<Omit<Fact, 'id'>> {
  const stats = await stat(path);
  if (!stats.isFile() || stats.size > MAX_BYTES) throw new BelayError('it is not a file of at most 16 KB.');
  const text = (await readText(path)).trim();
  if (text.includes('\0')) throw new BelayError('it is not UTF-8 text.');
  const { fields, body } = text.startsWith('---')
    ? await readFrontMatter(path)
    : { fields: undefined, body: text };
  if (!body) throw new BelayError('it is empty.');
  return {
    text: body,
    date: (fields?.date ? parseDate(fields.date) : stats.mtime).toISOString(),
    source: typeof fields?.source === 'string' ? fields.source : 'the user',
    ...conditions.safeParse(fields).data,
  };
}

function parseDate(value: unknown): Date {
  const date = new Date(typeof value === 'string' && /^\d{4}-\d\d-\d\d/.test(value) ? value : NaN);
  if (Number.isNaN(date.getTime()))
    throw new BelayError(`its date, ${JSON.stringify(value)}, is not written like 2030-01-31.`);
  return date;
}
