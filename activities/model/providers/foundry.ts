import { messagesApi } from '../apis/messages.ts';
import { openWithSdk, STAND_IN_KEY } from './anthropic-sdk.ts';
import { bearer, type Provider } from './provider.ts';
import { cloudCredential, signInWith, signsIn } from './sign-in.ts';

const SCOPE = 'https://ai.azure.com/.default';
const VARIABLES = [
  'AZURE_TENANT_ID',
  'AZURE_CLIENT_ID',
  'AZURE_CLIENT_SECRET',
  'ANTHROPIC_FOUNDRY_BASE_URL',
  'ANTHROPIC_FOUNDRY_RESOURCE',
];

/** It has no `ownHosts`: each resource has its own, and only the one that the shell names gets the user's identity. */
export const foundry: Provider = {
  keyVariable: 'ANTHROPIC_FOUNDRY_API_KEY',
  urlVariable: 'ANTHROPIC_FOUNDRY_BASE_URL',
  signInAdvice: 'Set ANTHROPIC_FOUNDRY_API_KEY, or run `az login`. Check ANTHROPIC_FOUNDRY_RESOURCE too.',
  api: () => messagesApi,
  credential: (env) => cloudCredential(env, foundry.keyVariable, VARIABLES),

  place(env) {
    const resource = env.ANTHROPIC_FOUNDRY_RESOURCE?.trim();
    return { baseUrl: resource ? `https://${resource}.services.ai.azure.com/anthropic` : '' };
  },

  async open(call) {
    const { AnthropicFoundry } = await import('@anthropic-ai/foundry-sdk');
    const { key, variables } = call.credential ?? {};
    const token = signsIn(foundry, call) ? await signIn(variables) : undefined;
    const auth = key ? { 'x-api-key': key } : bearer(token);
    return openWithSdk(
      call,
      auth,
      (options) => new AnthropicFoundry({ ...options, apiKey: STAND_IN_KEY, resource: null }),
    );
  },
};

const signIn = signInWith(
  async ({ AZURE_TENANT_ID: tenantId, AZURE_CLIENT_ID: clientId, AZURE_CLIENT_SECRET: secret }) => {
    const { ClientSecretCredential, DefaultAzureCredential, getBearerTokenProvider } =
      await import('@azure/identity');
    const credential =
      tenantId && clientId && secret
        ? new ClientSecretCredential(tenantId, clientId, secret)
        : new DefaultAzureCredential({ tenantId, managedIdentityClientId: clientId });
    return getBearerTokenProvider(credential, SCOPE);
  },
  (getToken) => getToken(),
);
