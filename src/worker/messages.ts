// What a command hands to the engine, and what the supervisor says to its worker.
import { credentialsFrom } from '../../activities/model/credentials.ts';
import type { Credential } from '../../activities/model/types.ts';
import { forgeVariables } from '../../activities/session/forge-keys.ts';
import { splitEnvironment } from '../../activities/system/environment.ts';
import type { Environment } from '../../activities/system/home.ts';
import { networkVariables } from '../../activities/system/proxy.ts';
import type { Launch } from '../../workflows/protocol/session.ts';
import type { Ports } from '../engine/ports.ts';

/** What one shell knows that must stay off the disk. */
export interface ShellSecrets {
  credentials: Credential[];
  /** Values to mask in the output of commands. */
  secrets: string[];
  /** Its proxy and CA variables. Version 1 sent none. */
  network?: Environment;
  /** Its tokens for forges, and what git needs to sign in. Version 1 sent none. */
  forges?: Environment;
}

export function secretsOfShell(env: Environment, secrets = splitEnvironment(env, []).secrets): ShellSecrets {
  return {
    credentials: credentialsFrom(env),
    secrets,
    network: networkVariables(env),
    forges: forgeVariables(env),
  };
}

export interface NewWorkflow {
  type: string;
  id: string;
  input: Launch;
}

export type Order =
  | { type: 'start'; ports: Ports; shells: ShellSecrets[] }
  | { type: 'admit'; shell: ShellSecrets }
  | { type: 'launch'; workflow: NewWorkflow }
  | { type: 'ping' };

export interface WorkerCall {
  id: number;
  order: Order;
}

/** Sent once the order with this id is carried out. */
export interface WorkerReply {
  id: number;
  /** Only a launch can fail without ending the worker. */
  hasFailed?: boolean;
}
