import { writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { checkSandbox } from '../../activities/runner/sandbox/check.ts';
import type { ConfigFile } from '../../activities/session/settings/index.ts';
import type { Environment } from '../../activities/system/home.ts';
import { terminalOptions } from '../cli/connect.ts';
import { follow } from '../cli/follow.ts';
import { err, out } from '../cli/output.ts';
import { belay, bold, cyan, dim } from '../cli/text.ts';
import { Client, openContext } from '../client/client.ts';
import type { Session } from '../client/session.ts';
import type { StartOptions } from '../client/start.ts';
import { startScriptedModel, type RecordedRequest, type Reply } from '../testing/index.ts';
import { bankScenario } from './bank.ts';
import { campaignScenario } from './campaign.ts';
import { makeRepo } from './repo.ts';

const MODEL = 'scripted';
/** Time to read one step before the next begins. */
const PACE_MS = 500;

export interface Scenario {
  name: string;
  about: string[];
  files: Record<string, string>;
  /** Must depend only on the request, so that a retried request gets the same reply. */
  script: (request: RecordedRequest) => Reply;
  start(client: Client, options: Omit<StartOptions, 'task'>): Promise<Session>;
}

export async function runDemo(kind: 'session' | 'campaign', { json }: { json?: boolean }): Promise<void> {
  const scenario = kind === 'campaign' ? campaignScenario : bankScenario;
  const output = json ? err : out;
  const [repo, sandbox] = await Promise.all([makeRepo(scenario.name, scenario.files), checkSandbox()]);
  output.print(
    bold('Only the model is scripted, so this needs no key and costs nothing.'),
    `The Temporal workflow, the edits, git${sandbox.ok ? ', the sandbox' : ''} and the tests are real.`,
    `The repository is ${repo}`,
    ...scenario.about,
    !sandbox.ok && dim(`Commands run without a sandbox. ${sandbox.problem} ${sandbox.fix}`),
    '',
  );

  const model = await startScriptedModel({
    script: (request) => ({ ...scenario.script(request), delayMs: output.isTerminal ? PACE_MS : 0 }),
  });
  try {
    const client = await demoClient(join(dirname(repo), 'config.json'), model.url);
    try {
      const session = await scenario.start(client, {
        repo,
        model: MODEL,
        sandbox: sandbox.ok ? 'on' : 'off',
      });
      const ended = await follow(session, {
        json,
        canContinue: false,
        unattended: ({ id, kind }) => {
          output.print(dim('There is no terminal, so the demo answers this itself.'));
          return kind === 'tool' ? session.approve({ request: id }) : session.stop();
        },
      });
      // The scripted model ends with this process, so the session could not go on.
      const status = ended ?? (await session.stop());
      if (json) out.json(status);
      output.print(
        ended ? '' : 'Stopped the demo.',
        ['Every step is in its Temporal history: ', cyan(await session.temporalUrl())],
        [
          'For real work, set ANTHROPIC_API_KEY and use ',
          belay('run'),
          '. ',
          belay('down'),
          ' stops the engine.',
        ],
      );
    } finally {
      await client.close();
    }
  } finally {
    await model.close();
  }
}

/**
 * The session joins the user's own engine, as any other does, but with this config in place of theirs. A key
 * goes only to the URL that it came with, so the scripted model is sent none.
 */
async function demoClient(configPath: string, modelUrl: string): Promise<Client> {
  const config: ConfigFile = {
    smallModel: MODEL,
    memory: false,
    models: { [MODEL]: { baseUrl: modelUrl, prices: { input: 0, output: 0 } } },
    permissions: { ask: ['bash(node *)'] },
  };
  await writeFile(configPath, JSON.stringify(config, null, 2));
  const context = await openContext({
    ...terminalOptions,
    env: withoutCluster(process.env, `${configPath}.none`),
  });
  // The tests need this Node, and nothing else of the user's shell.
  const env = { PATH: `${dirname(process.execPath)}:${process.env.PATH}`, HOME: process.env.HOME };
  return new Client({ ...context, env, home: { ...context.home, config: configPath } });
}

/** A cluster's workers could not reach a model on this machine's loopback. */
function withoutCluster(env: Environment, missingFile: string): Environment {
  const rest = Object.entries(env).filter(([name]) => !name.startsWith('TEMPORAL_'));
  return { ...Object.fromEntries(rest), TEMPORAL_CONFIG_FILE: missingFile };
}
