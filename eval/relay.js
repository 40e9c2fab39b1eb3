// Lets a person, or another agent, play the model with sight of nothing but the requests. See docs/testing.md.
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text as readAll } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { call, reply, say, startScriptedModel } from 'belay-agent/testing';

const POLL_MS = 100;
const NEXT_REQUEST_MS = 5 * 60_000;
const REPLY_SHAPE =
  'Reply with a JSON array of texts and calls: ["I will look.", {"read": {"path": "a.js"}}]';

const [command, folder] = process.argv.slice(2);
const fileOf = (number, kind) => join(folder, `${number}.${kind}`);

/** Writes each request to a file, and answers with the reply that turns up beside it. */
async function serve() {
  mkdirSync(folder, { recursive: true });
  if (readdirSync(folder).length > 0) throw new Error(`${folder} is not empty. Name a new folder.`);
  /** A request that was sent again, because the player took long, keeps its number. */
  const numbers = new Map();
  async function relay(request) {
    const key = `${request.session}\n${request.text}`;
    if (!numbers.has(key))
      publish(fileOf(numbers.set(key, numbers.size + 1).size, 'request'), describe(request));
    const file = fileOf(numbers.get(key), 'reply');
    while (!existsSync(file)) await sleep(POLL_MS, undefined, { ref: false });
    return parseReply(readFileSync(file, 'utf8'));
  }
  const purposes = { compaction: relay, audit: relay, judge: relay };
  const { url } = await startScriptedModel({ script: relay, purposes });
  console.log(`export ANTHROPIC_BASE_URL=${url} ANTHROPIC_API_KEY=relay`);
}

/** What is new to the model: all of a conversation's first request, and then the last message. */
function describe({ session, purpose, turns, system, body, results, lastUserText }) {
  const tools = (body.tools ?? []).map(
    (tool) => `${tool.name}: ${tool.description}\n${JSON.stringify(tool.input_schema)}`,
  );
  return [
    `=== ${session}, ${purpose} ===`,
    ...(turns === 0 ? [system, '--- tools ---', ...tools] : []),
    ...results.map(
      ({ text, isError }, index) => `--- ${isError ? 'error' : 'result'} ${index + 1} ---\n${text}`,
    ),
    ...(lastUserText ? [`--- user ---\n${lastUserText}`] : []),
  ].join('\n');
}

function parseReply(json) {
  const parts = JSON.parse(json);
  if (!Array.isArray(parts) || parts.length === 0) throw new Error(REPLY_SHAPE);
  const calls = (part) => Object.entries(part).map(([name, input]) => call(name, input));
  return reply(...parts.flatMap((part) => (typeof part === 'string' ? say(part) : calls(part))));
}

async function sendReply() {
  const json = await readAll(process.stdin);
  parseReply(json);
  const number = firstUnanswered();
  if (!existsSync(fileOf(number, 'request'))) throw new Error('No request is waiting for a reply.');
  publish(fileOf(number, 'reply'), json);
}

async function showNext() {
  const file = fileOf(firstUnanswered(), 'request');
  for (let waited = 0; !existsSync(file) && waited < NEXT_REQUEST_MS; waited += POLL_MS) await sleep(POLL_MS);
  console.log(existsSync(file) ? readFileSync(file, 'utf8') : 'No request came. The session may have ended.');
}

function firstUnanswered() {
  let number = 1;
  while (existsSync(fileOf(number, 'reply'))) number++;
  return number;
}

/** So that the other side never reads half of it. */
function publish(file, content) {
  writeFileSync(`${file}.draft`, content);
  renameSync(`${file}.draft`, file);
}

try {
  const action = folder && { serve, reply: sendReply, next: showNext }[command];
  if (!action) throw new Error(`Usage: node eval/relay.js serve|next|reply FOLDER\n${REPLY_SHAPE}`);
  await action();
} catch (error) {
  console.error(error.message);
  process.exitCode = 2;
}
