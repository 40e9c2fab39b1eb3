import type { AuthClient } from 'google-auth-library';
import { webFetch } from '../../system/http.ts';
import { messagesApi } from '../apis/messages.ts';
import { openWithSdk } from './anthropic-sdk.ts';
import type { Provider } from './provider.ts';
import { cloudCredential, SignInFailure, signInWith, signsIn } from './sign-in.ts';
const SCOPE = 'https://www.googleapis.com/auth/cloud-platform';

export const vertex: Provider = {
  keyVariable: 'GOOGLE_APPLICATION_CREDENTIALS',
  urlVariable: 'ANTHROPIC_VERTEX_BASE_URL',
  signInAdvice:
    'Run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS. Check ANTHROPIC_VERTEX_PROJECT_ID and CLOUD_ML_REGION too.',
  ownHosts: /^([a-z\d-]+-)?aiplatform\.((us|eu)\.rep\.)?googleapis\.com$/,
  ownNames: /^claude-[\w-]+@\w+$/,
  api: () => messagesApi,
  credential: (env) => cloudCredential(env, undefined, [vertex.keyVariable, vertex.urlVariable]),

  place(env) {
    const region = env.CLOUD_ML_REGION?.trim() || 'global';
    const project = env.ANTHROPIC_VERTEX_PROJECT_ID?.trim() || env.GOOGLE_CLOUD_PROJECT?.trim();
    return { baseUrl: `https://${hostOf(region)}.googleapis.com/v1`, region, ...(project && { project }) };
  },

  async open(call) {
    const { AnthropicVertex } = await import('@anthropic-ai/vertex-sdk');
    const { region, project } = call.request.model;
    const authClient = signsIn(vertex, call) ? await signIn(call.credential?.variables) : await anonymous();
    const projectId = project ?? authClient.projectId ?? authClient.quotaProjectId;
    if (!projectId) throw new SignInFailure('No Google Cloud project is named');
    return openWithSdk(
      call,
      {},
      (options) => new AnthropicVertex({ ...options, region, projectId, authClient }),
    );
  },
};

function hostOf(region: string): string {
  if (region === 'global') return 'aiplatform';
  return region === 'us' || region === 'eu' ? `aiplatform.${region}.rep` : `${region}-aiplatform`;
}

const signIn = signInWith(
  async ({ GOOGLE_APPLICATION_CREDENTIALS: keyFilename }) => {
    const { GoogleAuth } = (await import('google-auth-library')).default;
    const clientOptions = { transporterOptions: { fetchImplementation: webFetch } };
    return new GoogleAuth({ scopes: SCOPE, keyFilename, clientOptions }).getClient();
  },
  async (client) => {
    await client.getAccessToken();
    return client;
  },
);

async function anonymous(): Promise<AuthClient> {
  return new (await import('google-auth-library')).default.PassThroughClient();
}
