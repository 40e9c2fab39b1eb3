// Model servers that other people wrote.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { packageFile } from '../../activities/system/home.ts';
import { defer } from '../support/cleanup.ts';
import { cached, fromConda, run } from '../support/installs.ts';
import { makeFolder } from '../support/repo.ts';

const MODEL = 'HuggingFaceTB/SmolLM2-135M-Instruct';

function pythonWith(name, ...packages) {
  return cached(name, async (folder) => {
    await run('uv', 'venv', '--quiet', folder);
    await run('uv', 'pip', 'install', '--quiet', '--python', folder, ...packages);
  });
}

export async function installLlama() {
  const llama = await fromConda('llama.cpp', 'llama.cpp=9222=cpu*');
  const model = await cached('smollm2', async (folder) => {
    const python = join(await pythonWith('gguf', 'gguf==0.19.0', 'huggingface-hub==2.8.0'), 'bin/python');
    mkdirSync(folder);
    await run(python, packageFile('test/servers/to_gguf.py'), MODEL, join(folder, 'model.gguf'));
  });
  return { llama, model };
}

export const installLiteLlm = () => pythonWith('litellm', 'litellm[proxy]==1.108.22');

export async function startLlama(window) {
  const { llama, model } = await installLlama();
  const chat = ['--jinja', '--chat-template-file', packageFile('test/servers/tools.jinja'), '--temp', '0'];
  // One thread, because the other tests need the other core, and its threads wait for each other by spinning.
  const size = ['--ctx-size', String(window), '--parallel', '1', '--threads', '1'];
  return start(
    join(llama, 'bin/llama-server'),
    ['--model', join(model, 'model.gguf'), ...chat, ...size],
    '/health',
  );
}

export async function startLiteLlm(config) {
  const file = join(makeFolder(), 'config.yaml');
  writeFileSync(file, JSON.stringify(config));
  const python = await installLiteLlm();
  // Without these it fetches lists from the internet as it starts.
  const lists = [
    'MODEL_COST_MAP',
    'ANTHROPIC_BETA_HEADERS',
    'BLOG_POSTS',
    'POLICY_TEMPLATES',
    'AUTOROUTER_PRESETS',
  ];
  const offline = Object.fromEntries(lists.map((list) => [`LITELLM_LOCAL_${list}`, 'True']));
  return start(join(python, 'bin/litellm'), ['--config', file], '/health/liveliness', offline);
}

/** Runs a server on a free loopback port until the test file ends, and returns its URL once it is healthy. */
async function start(program, args, healthPath, env = {}) {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await promisify(probe.close.bind(probe))();

  const home = makeFolder();
  const child = spawn(program, [...args, '--host', '127.0.0.1', '--port', String(port)], {
    cwd: home,
    env: { PATH: process.env.PATH, HOME: home, ...env },
  });
  let log = '';
  for (const output of [child.stdout, child.stderr])
    output.on('data', (text) => (log = (log + text).slice(-4000)));
  defer(() => child.kill('SIGKILL'));

  const url = `http://127.0.0.1:${port}`;
  while (!(await fetch(url + healthPath).catch(() => undefined))?.ok) {
    if (child.exitCode !== null) throw new Error(`${program} ended:\n${log}`);
    await sleep(200);
  }
  return url;
}
