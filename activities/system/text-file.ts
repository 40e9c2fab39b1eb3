import { readFile } from 'node:fs/promises';

/** A file that a person wrote, without its BOM and with plain line ends. */
export async function readText(path: string): Promise<string> {
  return new TextDecoder().decode(await readFile(path)).replaceAll('\r\n', '\n');
}
