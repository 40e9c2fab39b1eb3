import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { type Server, createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { Hono } from 'hono';
import { getMimeType } from 'hono/utils/mime';
import {
  type WebApp,
  localOrigin,
  readWebApp,
  webPort,
  writeWebApp,
} from '../../activities/session/web-app.ts';
import { UsageError, messageOf } from '../../activities/system/errors.ts';
import { packageFile } from '../../activities/system/home.ts';
import { identify, isAlive } from '../../activities/system/process.ts';
import type { Context } from '../client/context.ts';
import { LOOPBACK } from '../engine/ports.ts';
import { api } from './api.ts';
import { guard } from './guard.ts';

const FILES = ['index.html', 'page.js', 'page.css', 'icon.svg', 'app.webmanifest'];

export interface ServeOptions {
  port?: number;
  publicUrl?: string;
  newToken?: boolean;
}

export interface Served extends WebApp {
  /** Absent when another process was serving this home already. */
  close?: () => void;
}

/** A home has only one server, because workers block the sandbox from just the one recorded port. */
export async function serve(context: Context, options: ServeOptions): Promise<Served> {
  const { home } = context;
  const { port, publicUrl, newToken } = options;
  const earlier = readWebApp(home);
  if (earlier?.process && isAlive(earlier.process)) {
    const fits =
      (port ?? earlier.port) === earlier.port && (publicUrl ?? earlier.publicUrl) === earlier.publicUrl;
    if (fits && !newToken) return earlier;
    throw new UsageError(
      `belay ui is running already, as process ${earlier.process.pid}. End that one first.`,
    );
  }

  const files = await pageFiles();
  const server = await listen(port ?? webPort(home)).catch((error: unknown) => {
    if (port === undefined) return listen(0);
    throw new UsageError(`Port ${port} cannot be used (${messageOf(error)}). Choose another with --port.`);
  });
  const close = (): void => server.close().closeAllConnections();
  const app: WebApp = {
    port: (server.address() as AddressInfo).port,
    token: earlier && !newToken ? earlier.token : randomBytes(24).toString('base64url'),
    publicUrl,
    process: identify(process.pid),
  };
  const routes = new Hono().use(guard(app)).route('/api', api(context)).route('/', files);
  const respond = getRequestListener(routes.fetch, { overrideGlobalObjects: false });
  server.on('request', (request, response) => void respond(request, response));
  await writeWebApp(home, app).catch((error: unknown) => {
    close();
    throw error;
  });
  return { ...app, close };
}

/** The links that sign a browser in. */
export function linksOf({ port, publicUrl, token }: WebApp): { url: string; publicUrl?: string } {
  const link = (origin: string): string => `${origin}/?token=${token}`;
  return { url: link(localOrigin(port)), publicUrl: publicUrl && link(publicUrl) };
}

/** Read once, so that an upgrade cannot put a new page in front of an old server. */
async function pageFiles(): Promise<Hono> {
  const routes = new Hono();
  for (const name of FILES) {
    const content = await readFile(packageFile(`dist/${name}`), 'utf8');
    const headers = { 'content-type': getMimeType(name) ?? 'text/plain' };
    routes.get(name === 'index.html' ? '/' : `/${name}`, (c) => c.body(content, 200, headers));
  }
  return routes;
}

async function listen(port: number): Promise<Server> {
  const server = createServer().listen(port, LOOPBACK);
  await once(server, 'listening');
  return server;
}
