// Two custom tools. Copy this file to .belay/tools.mjs, add "tools": [".belay/tools.mjs"] to
// .belay/config.json, and run `belay trust`.
import { mkdir, readdir, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { defineTool } from 'belay-agent';
import * as z from 'zod';

const folder = join(homedir(), 'tickets');

export const fileTicket = defineTool({
  name: 'file_ticket',
  description: 'File a ticket for a problem that you noticed and that is not part of your task.',
  input: z.object({ title: z.string().min(1), details: z.string().default('') }),
  // The key names the file, so a call that is made again after a crash files no second ticket.
  idempotent: true,
  async run({ title, details }, { idempotencyKey, session }) {
    await mkdir(folder, { recursive: true });
    await writeFile(join(folder, `${idempotencyKey}.md`), `# ${title}\n\n${details}\n\nFrom ${session}\n`);
    return `Filed: ${title}`;
  },
});

export const countTickets = defineTool({
  name: 'count_tickets',
  description: 'Count the tickets that have been filed.',
  input: z.object({}),
  readOnly: true,
  async run() {
    await mkdir(folder, { recursive: true });
    return { tickets: (await readdir(folder)).length };
  },
});
