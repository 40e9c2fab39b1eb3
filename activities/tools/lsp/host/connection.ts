import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { basename } from 'node:path';
import * as lsp from 'vscode-languageserver-protocol/node';
import type { Server } from '../protocol.ts';
import { pathOf, uriOf } from './paths.ts';

const COMPLAINT_CHARACTERS = 600;

/** An answer that the model can act on. The server stays. */
export class Refusal extends Error {}

/** One running language server. */
export class Connection {
  /** Aborts, with the cause, when the server has ended. */
  readonly gone: AbortSignal;
  /** The diagnostics that the server has sent unasked, by path. */
  readonly published = new Map<string, lsp.Diagnostic[]>();
  capabilities: lsp.ServerCapabilities = {};
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly channel: lsp.MessageConnection;
  private readonly initialized: Promise<void>;
  private readonly events = new EventEmitter();
  private readonly loading = new Set<lsp.ProgressToken>();

  constructor(readonly server: Server) {
    this.child = spawn(server.command, server.args);
    this.gone = watchForEnd(this.child);
    this.channel = lsp.createMessageConnection(this.child.stdout, this.child.stdin);
    this.answerServer();
    this.channel.listen();
    this.initialized = this.initialize();
    this.initialized.catch(() => {});
  }

  /** Waits until the server has started. */
  async started(signal: AbortSignal): Promise<void> {
    await this.unlessAborted(this.initialized, signal);
  }

  /** Waits until the server has sent diagnostics, gained a capability or finished some loading. */
  async news(signal: AbortSignal): Promise<void> {
    await this.unlessAborted(once(this.events, 'news', { signal }), signal);
  }

  /** Waits until the server has loaded the project, since some answer with nothing before then. */
  async request<Params, Result>(
    type: lsp.RequestType<Params, Result, unknown>,
    params: Params,
    signal: AbortSignal,
  ): Promise<Result> {
    for (;;) {
      while (this.loading.size > 0) await this.news(signal);
      const source = new lsp.CancellationTokenSource();
      try {
        return await this.unlessAborted(this.send(type, params, source.token), signal);
      } catch (error) {
        if (signal.aborted) source.cancel();
        if (!(error instanceof lsp.ResponseError) || this.gone.aborted) throw error;
        const { ContentModified, ServerCancelled } = lsp.LSPErrorCodes;
        if (error.code !== ContentModified && error.code !== ServerCancelled)
          throw new Refusal(error.message);
      }
    }
  }

  notify<Params>(type: lsp.NotificationType<Params>, params: Params): void {
    // It throws or rejects only if the server has ended, which the next request reports.
    new Promise((resolve) => resolve(this.channel.sendNotification(type.method, params))).catch(() => {});
  }

  end(): void {
    this.child.stdin.end();
    this.child.kill('SIGKILL');
  }

  /** A server that cannot be written to is ending. This then never settles, since `gone` will give the cause. */
  private async send<Params, Result>(
    type: lsp.RequestType<Params, Result, unknown>,
    params: Params,
    token = lsp.CancellationToken.None,
  ): Promise<Result> {
    try {
      return await this.channel.sendRequest<Result>(type.method, params, token);
    } catch (error) {
      const isUnsent =
        error instanceof lsp.ConnectionError ||
        (error instanceof lsp.ResponseError && error.code === lsp.ErrorCodes.MessageWriteError);
      if (!isUnsent) throw error;
      return new Promise(() => {});
    }
  }

  private async unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
    const either = AbortSignal.any([signal, this.gone]);
    work.catch(() => {});
    either.throwIfAborted();
    return Promise.race([work, once(either, 'abort').then(() => Promise.reject(either.reason as Error))]);
  }

  private async initialize(): Promise<void> {
    const { initializationOptions, dialect } = this.server;
    if (dialect === 'rust-analyzer') this.loading.add(dialect);
    const rootUri = uriOf('.');
    const { capabilities } = await this.send(lsp.InitializeRequest.type, {
      processId: process.pid,
      rootUri,
      workspaceFolders: [{ uri: rootUri, name: basename(process.cwd()) }],
      initializationOptions,
      capabilities: clientCapabilities(this.server),
    });
    this.capabilities = { ...this.capabilities, ...capabilities };
    this.notify(lsp.InitializedNotification.type, {});
  }

  private answerServer(): void {
    const { channel } = this;
    channel.onRequest(lsp.ConfigurationRequest.type, ({ items }) => items.map(() => null));
    channel.onRequest(lsp.WorkDoneProgressCreateRequest.type, () => {});
    channel.onRequest(lsp.DiagnosticRefreshRequest.type, () => {});
    channel.onRequest(lsp.UnregistrationRequest.type, () => {});
    channel.onRequest(lsp.RegistrationRequest.type, ({ registrations }) => {
      const pull = registrations.find(({ method }) => method === lsp.DocumentDiagnosticRequest.method);
      if (pull) this.capabilities.diagnosticProvider = pull.registerOptions as lsp.DiagnosticOptions;
      this.events.emit('news');
    });
    channel.onNotification(lsp.PublishDiagnosticsNotification.type, ({ uri, diagnostics }) => {
      if (!uri.startsWith('file:')) return;
      this.published.set(pathOf(uri), diagnostics);
      this.events.emit('news');
    });
    channel.onUnhandledProgress(({ token, value }) =>
      this.setLoading(token, (value as lsp.WorkDoneProgressEnd).kind !== 'end'),
    );
    channel.onNotification('experimental/serverStatus', ({ quiescent }: { quiescent: boolean }) =>
      this.setLoading('rust-analyzer', !quiescent),
    );
  }

  private setLoading(token: lsp.ProgressToken, isLoading: boolean): void {
    if (isLoading) this.loading.add(token);
    else if (this.loading.delete(token)) this.events.emit('news');
  }
}

function watchForEnd(child: ChildProcessWithoutNullStreams): AbortSignal {
  const gone = new AbortController();
  let complaint = '';
  child.stdin.on('error', () => {});
  child.stderr.on('data', (data) => (complaint = `${complaint}${data}`.slice(0, COMPLAINT_CHARACTERS)));
  child.on('error', (error) => gone.abort(error));
  child.on('exit', (code, signal) =>
    gone.abort(new Error(`It ended with ${signal ?? `status ${code}`}. ${complaint}`)),
  );
  return gone.signal;
}

function clientCapabilities({ dialect }: Server): lsp.ClientCapabilities {
  return {
    window: { workDoneProgress: true },
    workspace: {
      configuration: true,
      workspaceFolders: true,
      workspaceEdit: { documentChanges: true, resourceOperations: ['rename'] },
      // With this, rust-analyzer would leave out the edits that go with a module's new file name.
      fileOperations: { willRename: dialect !== 'rust-analyzer' },
      didChangeWatchedFiles: { dynamicRegistration: true, relativePatternSupport: true },
    },
    textDocument: {
      documentSymbol: { hierarchicalDocumentSymbolSupport: true },
      diagnostic: { dynamicRegistration: true },
      // With this, tsserver would check every open file after each change, unasked.
      publishDiagnostics: dialect === 'tsserver' ? undefined : {},
    },
    experimental: { serverStatusNotification: true },
  };
}
