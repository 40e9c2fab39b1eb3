import * as z from 'zod';
import { campaignOptions } from '../../../workflows/protocol/campaign.ts';
import { sessionOptions } from '../../../workflows/protocol/options.ts';
import { ruleProblem } from '../../permissions/rule.ts';
import { forgeSettings } from './forges.ts';
import { hooksSchema } from './hooks.ts';
import { languageServers } from './lsp.ts';
import { serverName, serverSchema } from './mcp.ts';
import { baseUrl, DEFAULT_SMALL_MODEL, modelConfig } from './models.ts';
import { notifySettings } from './notify.ts';

const text = z.string().min(1);
const list = z.array(text);
const price = z.number().nonnegative();

const rules = z.array(
  z.string().superRefine((rule, context) => {
    const message = ruleProblem(rule);
    if (message) context.addIssue({ code: 'custom', message });
  }),
);

const host = z.string().regex(/^((\*\.)?[\w-]+(\.[\w-]+)*|([\d.]+|\[[\da-f:.]+\]):\d{1,5})$/i, {
  error: 'expected a host such as example.com, *.example.com or 192.0.2.7:8080, with no scheme or path',
});

const option = sessionOptions.shape;

/**
 * What a config file may say, and the default of whatever it leaves out. To add a setting, add it here.
 * In a repository's file it then needs `belay trust`, unless src/config/restrictions.ts says otherwise.
 */
export const settingsSchema = z.strictObject({
  ...option,
  ...campaignOptions.pick({ script: true, sweep: true, escalate: true }).shape,
  model: option.model.default('claude-opus-5-6'),
  smallModel: text.default(DEFAULT_SMALL_MODEL),
  mode: option.mode.default('auto'),
  inPlace: option.inPlace.default(false),
  dirty: option.dirty.default(false),
  verifyTimeout: option.verifyTimeout.default('1h'),
  verifyRetries: option.verifyRetries.default(0),
  knownFailures: option.knownFailures.default(false),
  guard: option.guard.default('ask'),
  exitOnRequest: option.exitOnRequest.default(false),
  protect: option.protect.default([]),
  review: option.review.default(false),
  budget: option.budget
    .unwrap()
    .extend({ usd: price.default(20) })
    .prefault({}),
  context: z.strictObject({ compactAt: z.int().positive().default(200_000) }).prefault({}),
  workspace: z.strictObject({ copy: list.default([]) }).prefault({}),
  commit: z.strictObject({ subject: text.max(200).optional() }).prefault({}),
  passEnv: list.default([]),
  permissions: z
    .strictObject({ allow: rules.default([]), ask: rules.default([]), deny: rules.default([]) })
    .prefault({}),
  sandbox: z
    .strictObject({
      enabled: z.boolean().default(true),
      allowHosts: z.array(host).default([]),
      allowPorts: z.array(z.int().min(1).max(65_535)).default([]),
      allowRead: list.default([]),
      allowWrite: list.default([]),
      denyRead: list.default([]),
    })
    .prefault({}),
  models: z.record(text, modelConfig).default({}),
  memory: z.boolean().default(true),
  embeddings: z.strictObject({ baseUrl, model: text }).optional(),
  mcpServers: z.record(serverName, serverSchema).default({}),
  lsp: languageServers.default({}),
  tools: list.default([]),
  hooks: hooksSchema.prefault({}),
  forges: forgeSettings.default({}),
  notify: notifySettings.prefault({}),
});

/** A config file as a person wrote it. */
export type ConfigFile = z.input<typeof settingsSchema>;

/** Every source of configuration merged, with the defaults filled in. Frozen when a session starts. */
export type Settings = z.output<typeof settingsSchema>;
