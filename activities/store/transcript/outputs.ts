// The whole of each text that reached the model clipped, and the names by which the model asks for it.
import { ifDamaged, type Store } from '../store.ts';

const ID_LENGTH = 12;
const ID = new RegExp(`\\b[0-9a-f]{${ID_LENGTH}}\\b`, 'g');

/** The variable that leads commands to the folder of saved outputs. */
export const OUTPUTS_VARIABLE = 'BELAY_OUTPUTS';
const PATH_PREFIXES = ['output:', `$${OUTPUTS_VARIABLE}/`];

/** Keeps a text, and returns the sentence that tells the model how to reach it. */
export async function saveOutput(store: Store, text: string): Promise<string> {
  const hash = await store.putContent(text);
  const id = hash.slice(0, ID_LENGTH);
  await store.put('outputs', id, hash);
  // The sweep keeps the text for as long as something names it as output:ID.
  return `For the whole output, read or grep the path output:${id}, or use "$${OUTPUTS_VARIABLE}/${id}" in a command.`;
}

export async function savedOutput(store: Store, id: string): Promise<string | undefined> {
  const hash = await store.get<string>('outputs', id).catch(ifDamaged);
  return hash && store.getContent(hash).catch(ifDamaged);
}

/** The id, if a file tool's `path` names a saved output. */
export function outputIdOf(path: string): string | undefined {
  const prefix = PATH_PREFIXES.find((one) => path.startsWith(one));
  return prefix && path.slice(prefix.length);
}

/** An id is a hash of the whole output, so it differs between two that differ only in their timings. */
export function withoutOutputIds(text: string): string {
  return text.replace(/^For the whole output, .*/gm, (sentence) => sentence.replace(ID, ''));
}

/** The words of a command that may be ids of saved outputs. */
export function outputIdsIn(command: string): string[] {
  return command.includes(OUTPUTS_VARIABLE) ? [...new Set(command.match(ID))] : [];
}
