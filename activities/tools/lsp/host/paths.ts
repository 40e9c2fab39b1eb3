import { relative } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';

// The host's working folder is the workspace.

export function uriOf(path: string): string {
  return pathToFileURL(path).href;
}

export function pathOf(uri: string): string {
  return relative('.', fileURLToPath(uri));
}
