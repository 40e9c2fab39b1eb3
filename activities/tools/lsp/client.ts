import { delimiter, extname, join } from 'node:path';
import { oneLine } from '../../../workflows/protocol/text.ts';
import { commandEnvironment } from '../../jobs/command-environment.ts';
import { confine } from '../../jobs/confine.ts';
import { runnerOf } from '../../jobs/runner.ts';
import type { Service } from '../../runner/jobs.ts';
import { groupBy } from '../../system/group-by.ts';
import { packageFile } from '../../system/home.ts';
import { shellQuote } from '../../system/shell-quote.ts';
import type { SessionContext } from '../session/context.ts';
import { ToolError } from '../tool.ts';
import type { Action, Answer, AnswerOf, Question, QuestionOf } from './protocol.ts';
import { launchOf, serverFor, type KnownServer } from './servers.ts';

const TIME_LIMIT_S = 120;
const IDLE_MS = 5 * 60_000;
/** What the sandbox and the host may take on top of the server's time. */
const GRACE_MS = 90_000;
const REASON_CHARACTERS = 600;

/** Each server that has some of `files`, with those. */
export function clientsFor(
  files: string[],
  context: SessionContext,
): { client: LanguageClient; files: string[] }[] {
  const served = files.flatMap((file) => {
    const server = serverFor(file, context.work.spec.settings);
    return server ? { file, server } : [];
  });
  return [...groupBy(served, ({ server }) => server.name).values()].flatMap((group) =>
    group.slice(0, 1).map(({ server, file }) => ({
      client: new LanguageClient(server, file, context),
      files: group.map(({ file }) => file),
    })),
  );
}

/** The language server of one file. */
export class LanguageClient {
  constructor(
    readonly server: KnownServer,
    private readonly path: string,
    private readonly context: SessionContext,
  ) {}

  serves(path: string): boolean {
    return extname(path).toLowerCase() in this.server.languages;
  }

  /** Starts the server if need be. Any failure is a `ToolError` that says what to do. */
  async ask<Name extends Action>(action: Name, input: QuestionOf<Name>): Promise<AnswerOf<Name>> {
    const { name, install } = this.server;
    const question = { action, input, timeoutMs: TIME_LIMIT_S * 1000 };
    let answer = await this.consult(question, true);
    // A question changes nothing, so a server that has died under it is simply asked again.
    if (answer.kind === 'down') answer = await this.consult(question, true);
    if (answer.kind === 'answer') return answer.value;
    if (answer.kind === 'slow') {
      throw new ToolError(
        `The ${name} server has not answered in ${TIME_LIMIT_S} s, and may still be loading the project. Call again later, or use grep and ast_grep.`,
      );
    }
    const reason = oneLine(answer.reason, REASON_CHARACTERS);
    if (answer.kind === 'refused')
      throw new ToolError(`The ${name} server refused, and nothing was changed: ${reason}`);
    const state = reason.endsWith('ENOENT') ? 'is not installed.' : `does not run. ${reason}`;
    throw new ToolError(`The ${name} server ${state} ${install} Without it, use grep and ast_grep.`);
  }

  /** `down` if the server is not running. */
  askIfRunning<Name extends Action>(question: Question<Name>): Promise<Answer<Name>> {
    return this.consult(question, false);
  }

  private async consult<Name extends Action>(
    question: Question<Name>,
    start: boolean,
  ): Promise<Answer<Name>> {
    const { work, signal } = this.context;
    const service = await this.describeService();
    if (!service) return { kind: 'down', reason: 'ENOENT' };
    const consultation = { service, question, start, timeoutMs: question.timeoutMs + GRACE_MS };
    const reply = await runnerOf(work.home, work.spec.workspace).consult(consultation, signal);
    if (reply.status === 'answered') return reply.answer as Answer<Name>;
    return { kind: 'down', reason: reply.status === 'failed' ? reply.problem : '' };
  }

  /** A server runs the repository's code, so it gets the sandbox of plan mode, in which no file can be changed. */
  private async describeService(): Promise<Service | undefined> {
    const { work, policy } = this.context;
    const { workspace, userHome } = work.spec;
    const isConfined = work.spec.sandbox === 'on';
    const { env } = await commandEnvironment(work, isConfined);
    const sandbox = isConfined ? await confine(work, { ...policy, mode: 'plan' }, env, {}) : undefined;
    const cwd = sandbox?.files.mount?.at ?? policy.root;
    const launch = await launchOf(this.server, this.path, cwd, this.context);
    if (!launch) return undefined;
    const words = [process.execPath, packageFile('dist/lsp-host.mjs'), JSON.stringify(launch)];
    const own = {
      PATH: [env.PATH, join(cwd, 'node_modules/.bin'), join(userHome, 'go/bin')].join(delimiter),
      CARGO_TARGET_DIR: join(workspace.folder, 'cache/rust-analyzer'),
    };
    return {
      command: `exec ${words.map(shellQuote).join(' ')}`,
      cwd,
      env: { ...env, ...own },
      sandbox,
      idleMs: IDLE_MS,
    };
  }
}
