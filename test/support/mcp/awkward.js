// An MCP server that is as awkward as real ones get. It notes what happens to it in the folder that it is given.
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';

const folder = process.argv[2];
const has = (name) => existsSync(join(folder, name));
const note = (name, line) => appendFileSync(join(folder, name), `${line}\n`);
const inputSchema = { type: 'object' };

if (has('down')) {
  console.error(`No database. The token was ${process.env.API_TOKEN}.`);
  process.exit(1);
}
note('pids', process.pid);
// Neither the end of its input nor SIGTERM ends it.
setInterval(() => {}, 1000);
process.on('SIGTERM', () => {});

const firstPage = [
  { name: 'pay', inputSchema },
  { name: 'look', inputSchema, annotations: { readOnlyHint: true } },
  { name: 'crash', inputSchema },
  { name: 'broken_image', inputSchema },
];
const secondPage = [
  { name: `very.${'long_'.repeat(30)}`, inputSchema },
  { name: 'either', inputSchema: { anyOf: [{ properties: { id: { type: 'string' } }, required: ['id'] }] } },
  { name: 'hopeless', inputSchema: { type: 'string' } },
];

function callTool({ name }) {
  note('calls', name);
  if (name === 'crash') process.exit(1);
  const times = readFileSync(join(folder, 'calls'), 'utf8')
    .split('\n')
    .filter((line) => line === name).length;
  if (['pay', 'look'].includes(name) && times === 1) return undefined;
  if (name === 'broken_image') return { content: [{ type: 'image', mimeType: 'image/png', data: 'AAAA' }] };
  return { content: [{ type: 'text', text: `${name} answers` }] };
}

const methods = {
  initialize: ({ protocolVersion }) =>
    has('mute')
      ? undefined
      : { protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'awkward', version: '1' } },
  ping: () => ({}),
  'tools/list': ({ cursor }) => (cursor ? { tools: secondPage } : { tools: firstPage, nextCursor: 'more' }),
  'tools/call': callTool,
};

console.log('Starting up, with a banner on stdout');
for await (const line of createInterface(process.stdin)) {
  const { id, method, params = {} } = JSON.parse(line);
  const result = methods[method]?.(params);
  if (result) console.log(JSON.stringify({ jsonrpc: '2.0', id, result }));
}
