import * as z from 'zod';
import { configuration } from './configuration.ts';
import { budget, mode, pullOptions } from './options.ts';
import { TEXT_LIMITS } from './status.ts';

/** The most units that one signal may name. */
export const MAX_CHOSEN = 200;

const text = z.string().max(TEXT_LIMITS.message);

const sender = {
  /** Lets the sender ask the `receipt` query what became of the signal. A repeat is ignored. */
  nonce: z.string().max(200).optional(),
  /** Self-declared. */
  by: z.string().max(200).optional(),
};

const bare = z.strictObject(sender);

/** By name or by session id. With none, all that are parked. */
const units = z.array(z.string().min(1).max(1000)).max(MAX_CHOSEN).optional();

/** What people can send to a session or a campaign. The descriptions show in the Temporal UI. */
export const signals = {
  approval: z
    .strictObject({
      ...sender,
      id: z.string().max(200),
      decision: z.enum(['allow', 'deny']),
      message: z.string().max(TEXT_LIMITS.answer).optional(),
      remember: z.boolean().optional(),
      allEdits: z.boolean().optional(),
    })
    .describe(
      'Answers a request: {"id": "q7mx", "decision": "allow" or "deny", "message"?, "by"?, "remember"?, "allEdits"?}',
    ),
  budget: z
    .strictObject({ ...sender, ...budget.shape })
    .describe('Sets new totals: any of {"usd", "tokens", "steps", "minutes"}'),
  message: z
    .strictObject({
      ...sender,
      text: text.regex(/\S/, 'is blank'),
      interrupt: z.boolean().optional(),
      model: z.string().min(1).max(1000).optional(),
      mode: mode.optional(),
      /** Data for the model to see beside the message. It does not count as the sender's word. */
      attachment: z.string().max(TEXT_LIMITS.attachment).optional(),
    })
    .describe(
      'Steers the agent or answers its question: {"text": "…", "interrupt"?: true, "model"?, "mode"?, "attachment"?}',
    ),
  configure: z
    .strictObject({ ...sender, ...configuration.shape })
    .describe(
      'Changes settings: any of {"verify", "setup", "model", "effort", "mode"} and, for a campaign, {"verifyUnit", "finalVerify", "parallel"}',
    ),
  rewind: z
    .strictObject({ ...sender, step: z.int().nonnegative(), message: text.optional() })
    .describe('Takes files and conversation back to the end of a step: {"step": 3, "message"?}'),
  sync: z
    .strictObject({ ...sender, ref: z.string().min(1).max(1000).optional() })
    .describe('Brings in what the base branch has gained: {"ref"?}'),
  pr: z
    .strictObject({ ...sender, ...pullOptions.shape })
    .describe(
      'Opens a pull request once the work is done, and follows it: {"draft"?: true, "remote"?, "base"?, "split"?}',
    ),
  retry: z
    .strictObject({ ...sender, units, message: z.string().max(TEXT_LIMITS.answer).optional() })
    .describe(
      'Has units of a campaign done again, by default the parked ones: {"units"?: ["a.js"], "message"?}',
    ),
  skip: z
    .strictObject({ ...sender, units })
    .describe('Leaves units of a campaign out, by default the parked ones: {"units"?: ["a.js"]}'),
  compact: bare.describe('Summarises the conversation before the next step. No payload.'),
  interrupt: bare.describe('Cuts the current step short and pauses until a message comes. No payload.'),
  pause: bare.describe('Starts nothing new until resumed. No payload.'),
  resume: bare.describe('Ends a pause. No payload.'),
  stop: bare.describe('Ends the session, or the following of its pull requests. No payload.'),
};

export type SignalName = keyof typeof signals;
export type Payload<Name extends SignalName> = z.infer<(typeof signals)[Name]>;

/** What became of a signal that carried a nonce. The `receipt` query gives null for one not yet seen. */
export type Receipt = { outcome: 'pending' | 'accepted' } | { outcome: 'refused'; reason: string };

/** Query names. `status` gives a Status, `record` a SessionRecord, `receipt` (given a nonce) a Receipt. */
export const queries = { status: 'status', record: 'record', receipt: 'receipt' } as const;
