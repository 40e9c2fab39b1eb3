import { join } from 'node:path';

const UNDER_HOME = [
  '.ssh',
  '.gnupg',
  '.netrc',
  '.git-credentials',
  '.config/git/credentials',
  '.config/gh',
  '.config/glab-cli',
  '.aws',
  '.azure',
  '.config/gcloud',
  '.config/doctl',
  '.oci',
  '.kube',
  '.docker/config.json',
  '.terraform.d/credentials.tfrc.json',
  '.vault-token',
  '.pgpass',
  '.pypirc',
  '.cargo/credentials',
  '.cargo/credentials.toml',
  '.gem/credentials',
  '.password-store',
  '.config/op',
  '.1password',
  '.config/rclone',
  '.local/share/keyrings',
  '.config/anthropic',
  '.anthropic',
  '.claude.json',
  '.claude/.credentials.json',
  '.codex/auth.json',
  '.config/temporalio',
  'Library/Application Support/temporalio',
  'Library/Keychains',
  '.bash_history',
  '.zsh_history',
  '.mozilla',
  '.config/google-chrome',
  '.config/chromium',
  'Library/Cookies',
];

/** The files and folders where SSH, cloud and other tools keep a user's credentials. No agent reads them. */
export function credentialPaths(userHome: string): string[] {
  return UNDER_HOME.map((path) => join(userHome, path));
}
