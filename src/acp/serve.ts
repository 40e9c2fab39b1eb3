// `belay acp`: the Agent Client Protocol on standard input and output.
import { basename, relative } from 'node:path';
import { Readable, Writable } from 'node:stream';
import {
  type AgentContext,
  type ListSessionsResponse,
  type NewSessionRequest,
  PROTOCOL_VERSION,
  RequestError,
  type SessionModeState,
  agent,
  ndJsonStream,
} from '@agentclientprotocol/sdk';
import { UsageError, messageOf } from '../../activities/system/errors.ts';
import { mode as modeSchema } from '../../workflows/protocol/options.ts';
import { oneLine, visible } from '../../workflows/protocol/text.ts';
import { terminalOptions } from '../cli/connect.ts';
import { Client, openContext } from '../client/client.ts';
import type { Context } from '../client/context.ts';
import { newId } from '../client/ids.ts';
import { COMMANDS } from '../conversation/commands.ts';
import { Conversation, MODE_IS_FIXED, type Options } from '../conversation/conversation.ts';
import { skillCommands } from '../conversation/skills.ts';
import { promptText } from './content.ts';
import { Thread } from './thread.ts';

const [INVALID_PARAMS, INTERNAL_ERROR] = [-32602, -32603];
const MODES = [
  { id: 'ask', name: 'Ask', description: 'Asks before edits and commands' },
  { id: 'auto', name: 'Auto', description: 'Edits, and runs sandboxed commands, without asking' },
  { id: 'plan', name: 'Plan', description: 'Changes nothing until you approve a plan' },
];

/** Returns when the editor has gone. Its sessions run on. */
export async function serve(options: Options, version: string): Promise<void> {
  const context = await openContext(terminalOptions);
  const bridge = new Bridge(context, options);
  const stdio = ndJsonStream(
    Writable.toWeb(process.stdout),
    Readable.toWeb(process.stdin) as ReadableStream<Uint8Array>,
  );
  const connection = agent({ name: 'belay' })
    .onRequest('initialize', () => ({
      protocolVersion: PROTOCOL_VERSION,
      agentInfo: { name: 'belay', title: 'Belay', version },
      agentCapabilities: {
        loadSession: true,
        promptCapabilities: { embeddedContext: true },
        sessionCapabilities: { list: {} },
      },
    }))
    .onRequest('session/new', ({ params, client }) => withErrorMessage(() => bridge.create(params, client)))
    .onRequest('session/load', ({ params, client }) =>
      withErrorMessage(() => bridge.load(params.sessionId, params, client)),
    )
    .onRequest('session/list', ({ params }) => withErrorMessage(() => bridge.list(params.cwd)))
    .onRequest('session/set_mode', ({ params }) =>
      withErrorMessage(() => bridge.setMode(params.sessionId, params.modeId)),
    )
    .onRequest('session/prompt', ({ params: { sessionId, prompt } }) =>
      withErrorMessage(async () => {
        const thread = bridge.thread(sessionId);
        return {
          stopReason: await thread.prompt(promptText(prompt, thread.conversation.options.repo ?? '/')),
        };
      }),
    )
    .onNotification('session/cancel', ({ params }) => bridge.thread(params.sessionId).cancel())
    .connect(stdio);
  await connection.closed;
  await bridge.close();
}

/** The threads that one editor has open. */
class Bridge {
  readonly #threads = new Map<string, Thread>();
  readonly #client: Client;

  constructor(
    private readonly context: Context,
    private readonly options: Options,
  ) {
    this.#client = new Client(context);
  }

  /** The editor needs an id at once, but the session starts only with the first prompt. */
  async create(request: NewSessionRequest, editor: AgentContext) {
    const thread = await this.#add(newId(basename(request.cwd)), request, editor);
    await thread.open();
    return { sessionId: thread.id, modes: await this.#announceThread(thread, request) };
  }

  async load(prefix: string, request: NewSessionRequest, editor: AgentContext) {
    const { id } = await this.#client.session(prefix, { fromStore: true });
    const thread = await this.#add(prefix, request, editor);
    thread.conversation.join(id);
    await thread.open();
    return { modes: await this.#announceThread(thread, request) };
  }

  async list(cwd?: string | null): Promise<ListSessionsResponse> {
    const here = (await this.#client.list()).filter(
      ({ repo }) => !cwd || !relative(repo, cwd).startsWith('..'),
    );
    return {
      sessions: here.map(({ id, repo, task, updatedAt }) => ({
        sessionId: id,
        cwd: cwd ?? repo,
        title: visible(oneLine(task, 100)),
        updatedAt,
      })),
    };
  }

  async setMode(id: string, modeId: string): Promise<void> {
    const { conversation } = this.thread(id);
    const mode = modeSchema.safeParse(modeId).data;
    if (!mode) throw new UsageError(`There is no mode ${modeId}. Choose ask, auto or plan.`);
    const status = conversation.session && (await conversation.stored());
    if (status?.units || status?.parent) throw new UsageError(MODE_IS_FIXED);
    conversation.chooseMode(mode);
    await conversation.sendMode();
  }

  thread(id: string): Thread {
    const thread = this.#threads.get(id);
    if (thread) return thread;
    throw new UsageError(`Session ${id} is not open here. Load it first, or make a new one.`);
  }

  async close(): Promise<void> {
    for (const thread of this.#threads.values()) thread.close();
    await this.#client.close();
  }

  async #add(id: string, { cwd }: NewSessionRequest, editor: AgentContext): Promise<Thread> {
    const context = { ...this.context, notify: (text: string) => thread.tell(text) };
    const conversation = new Conversation(context, { ...this.options, id, repo: cwd });
    const commands = [...COMMANDS, ...(await skillCommands(context, cwd))];
    const thread: Thread = new Thread(id, conversation, commands, editor);
    this.#threads.get(id)?.close();
    this.#threads.set(id, thread);
    return thread;
  }

  async #announceThread(thread: Thread, { mcpServers }: NewSessionRequest): Promise<SessionModeState> {
    const currentModeId = await thread.conversation.mode();
    const availableCommands = thread.commands.map(({ name, description, hint }) => ({
      name,
      description: visible(description),
      input: hint ? { hint } : null,
    }));
    // An editor drops updates for a session that it has not heard of, so these follow the response.
    setImmediate(() => {
      void thread.send({ sessionUpdate: 'available_commands_update', availableCommands });
      if (mcpServers.length === 0) return;
      const names = mcpServers.map(({ name }) => name).join(', ');
      thread.tell(
        `A session outlives the editor, so it does not use the editor's MCP servers (${names}). Add them to mcpServers in Belay's config.`,
      );
    });
    return { currentModeId, availableModes: MODES };
  }
}

/** Passes an error's message on to the editor. Otherwise the SDK would show only "Internal error". */
async function withErrorMessage<Result>(work: () => Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    throw new RequestError(
      error instanceof UsageError ? INVALID_PARAMS : INTERNAL_ERROR,
      visible(messageOf(error)),
    );
  }
}
