import type { fromNodeProviderChain } from '@aws-sdk/credential-providers';
import { webFetch } from '../../system/http.ts';
import { messagesApi } from '../apis/messages.ts';
import { openWithSdk } from './anthropic-sdk.ts';
import { bearer, type Provider } from './provider.ts';
import { cloudCredential, signInWith, signsIn } from './sign-in.ts';

const VARIABLES = [
  'AWS_ACCESS_KEY_ID',
  'AWS_SECRET_ACCESS_KEY',
  'AWS_SESSION_TOKEN',
  'AWS_PROFILE',
  'AWS_SHARED_CREDENTIALS_FILE',
  'AWS_CONFIG_FILE',
  'ANTHROPIC_BEDROCK_BASE_URL',
];

export const bedrock: Provider = {
  keyVariable: 'AWS_BEARER_TOKEN_BEDROCK',
  urlVariable: 'ANTHROPIC_BEDROCK_BASE_URL',
  signInAdvice:
    'Set AWS_PROFILE, AWS access keys or AWS_BEARER_TOKEN_BEDROCK, or run `aws sso login`. Check AWS_REGION too.',
  ownHosts: /^bedrock-runtime(-fips)?\.[\w-]+\.amazonaws\.com$/,
  ownNames: /^([\w-]+\.)?anthropic\.claude-|^arn:aws[\w-]*:bedrock:/,
  api: () => messagesApi,
  credential: (env) => cloudCredential(env, bedrock.keyVariable, VARIABLES),

  place(env) {
    const region = env.AWS_REGION?.trim() || env.AWS_DEFAULT_REGION?.trim() || 'us-east-1';
    return { baseUrl: `https://bedrock-runtime.${region}.amazonaws.com`, region };
  },

  async open(call) {
    const { AnthropicBedrock } = await import('@anthropic-ai/bedrock-sdk');
    const { baseUrl, region } = call.request.model;
    const identity = signsIn(bedrock, call) ? await signIn(call.credential?.variables) : undefined;
    const auth = {
      apiKey: null,
      skipAuth: !identity,
      providerChainResolver: identity && (() => Promise.resolve(() => Promise.resolve(identity))),
      // A signature names the region, so one in the URL counts first.
      awsRegion: /bedrock-runtime(?:-fips)?\.([\w-]+)\./.exec(baseUrl)?.[1] ?? region,
    };
    return openWithSdk(
      call,
      bearer(call.credential?.key),
      (options) => new AnthropicBedrock({ ...options, ...auth }),
    );
  },
};

const signIn = signInWith(
  async (variables): Promise<ReturnType<typeof fromNodeProviderChain>> => {
    const { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey } = variables;
    if (accessKeyId && secretAccessKey) {
      return () =>
        Promise.resolve({ accessKeyId, secretAccessKey, sessionToken: variables.AWS_SESSION_TOKEN });
    }
    const aws = await import('@aws-sdk/credential-providers');
    const { FetchHttpHandler } = await import('@smithy/fetch-http-handler');
    return aws.fromNodeProviderChain({
      profile: variables.AWS_PROFILE,
      filepath: variables.AWS_SHARED_CREDENTIALS_FILE,
      configFilepath: variables.AWS_CONFIG_FILE,
      ignoreCache: true,
      clientConfig: { requestHandler: new FetchHttpHandler({ customFetch: webFetch }) },
    });
  },
  (identify) => identify(),
);
