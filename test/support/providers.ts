import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { defer } from './cleanup.ts';
import { makeFolder, writeFiles } from './repo.ts';

// Whatever a test gets wrong, no cloud's library may go looking for this machine's identity.
export const NO_MACHINE_IDENTITY = {
  AWS_EC2_METADATA_DISABLED: 'true',
  METADATA_SERVER_DETECTION: 'none',
  AZURE_TOKEN_CREDENTIALS: 'AzureCliCredential',
};

/** The variables with which a user of `provider` reaches the scripted model at `url`. */
export async function providerEnvironment(provider, url, key) {
  const variables = {
    anthropic: () => ({ ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: key }),
    bedrock: () => ({
      ANTHROPIC_BEDROCK_BASE_URL: `${url}/bedrock`,
      AWS_ACCESS_KEY_ID: key,
      AWS_SECRET_ACCESS_KEY: 'the-secret-access-key',
    }),
    vertex: async () => ({
      ANTHROPIC_VERTEX_BASE_URL: `${url}/vertex/v1`,
      ANTHROPIC_VERTEX_PROJECT_ID: 'climbing',
      GOOGLE_APPLICATION_CREDENTIALS: await googleCredentials(200, { access_token: key, expires_in: 3600 }),
    }),
    foundry: () => ({ ANTHROPIC_FOUNDRY_BASE_URL: `${url}/foundry`, ANTHROPIC_FOUNDRY_API_KEY: key }),
    openai: () => ({ OPENAI_BASE_URL: `${url}/v1`, OPENAI_API_KEY: key }),
    'openai-responses': () => variables.openai(),
  };
  return variables[provider]();
}

/** A file of Google's federated kind, which names its own token service: one on loopback that gives this answer. */
export async function googleCredentials(status, answer) {
  const service = createServer((_, response) => {
    response.writeHead(status, { 'content-type': 'application/json', connection: 'close' });
    response.end(JSON.stringify(answer));
  });
  await once(service.listen(0, '127.0.0.1'), 'listening');
  defer(() => service.close());
  const folder = makeFolder();
  writeFiles(folder, {
    subject: 'a-subject-token',
    'google.json': JSON.stringify({
      type: 'external_account',
      audience: 'belay-tests',
      subject_token_type: 'urn:ietf:params:oauth:token-type:jwt',
      token_url: `http://127.0.0.1:${service.address().port}/token`,
      credential_source: { file: join(folder, 'subject') },
    }),
  });
  return join(folder, 'google.json');
}
