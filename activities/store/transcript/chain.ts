import { LRUCache } from 'lru-cache';
import type { Mode } from '../../../workflows/protocol/options.ts';
import type { Block, Message, StopReason, ToolSchema, ToolUseBlock } from '../../model/types.ts';
import { BelayError } from '../../system/errors.ts';
import { DamagedEntry, type Store } from '../store.ts';

const CACHE_CHARACTERS = 48 * 1024 * 1024;

/** What people have said, and where a task was finished. Every new chain carries all of it over. */
export type UserInput = { kind: 'words'; text: string; about?: string } | { kind: 'finished' };

/** The instruction files that a conversation holds, by name, and their size together. */
export interface GivenInstructions {
  files: string[];
  characters: number;
}

/** How much of its campaign's notes a unit's conversation holds. */
export interface GivenNotes {
  conventions: boolean;
  example: boolean;
  /** The id of the newest fact. */
  lastFact: number;
  /** How many of people's messages. */
  advice: number;
}

/** What the model has been told of the things that can change under a chain. */
export interface Briefed {
  mode: Mode;
  workspace: string;
  /** The commit that the work builds on. Version 1 told none, nor any of the next three. */
  base?: string;
  /** That of the last step whose number it has been told. */
  checkpoint?: string;
  /** Stands for the limits of the budget. */
  limits?: string;
  instructions?: GivenInstructions;
  /** Folders whose instruction files it has, relative to the workspace. */
  folders: string[];
  /** The ids of the facts that it has from memory. */
  facts: string[];
  /** The skills that it knows of, and those that it has read, oldest first. */
  skills: { known: string[]; loaded: string[] };
  campaign?: GivenNotes;
}

/** The start of a chain. Thinking blocks and the prompt cache are bound to it, so it never changes. */
export interface Root {
  kind: 'root';
  model: string;
  system: string;
  tools: ToolSchema[];
  messages: Message[];
  said: UserInput[];
  told: Briefed;
  /** The head of the chain that this one replaced. */
  earlier?: string;
}

export interface Turn {
  kind: 'turn';
  parent: string;
  content: Block[];
  said: UserInput[];
  told?: Briefed;
}

export interface ReplyEntry {
  kind: 'reply';
  parent: string;
  content: Block[];
  stopReason: StopReason;
  /** The size of the conversation up to and with this reply, by the API's own count. */
  tokens: number;
}

export type Entry = Root | Turn | ReplyEntry;

export interface Chain {
  head: string;
  root: Root;
  entries: (Turn | ReplyEntry)[];
}

export class DamagedTranscript extends BelayError {
  override name = 'DamagedTranscript';

  /** `tail` is what follows the damage, and can still be read. */
  constructor(
    damage: DamagedEntry,
    readonly tail: Chain['entries'] = [],
  ) {
    super(damage.message);
  }
}

/** Transcripts are chains of immutable entries, each stored under its hash and naming its parent. */
export class Transcripts {
  private readonly cache = new LRUCache<string, Entry>({ maxSize: CACHE_CHARACTERS });

  constructor(private readonly store: Store) {}

  async begin(root: Omit<Root, 'kind'>): Promise<Chain> {
    const entry: Root = { kind: 'root', ...root };
    return { head: await this.put(entry), root: entry, entries: [] };
  }

  async append(chain: Chain, body: Omit<Turn, 'parent'> | Omit<ReplyEntry, 'parent'>): Promise<Chain> {
    const entry = { ...body, parent: chain.head };
    return { head: await this.put(entry), root: chain.root, entries: [...chain.entries, entry] };
  }

  async read(head: string): Promise<Chain> {
    const entries: Chain['entries'] = [];
    try {
      for (let hash = head; ;) {
        const entry = this.cache.get(hash) ?? (await this.entry(hash));
        if (entry.kind === 'root') return { head, root: entry, entries: entries.reverse() };
        entries.push(entry);
        hash = entry.parent;
      }
    } catch (error) {
      throw error instanceof DamagedEntry ? new DamagedTranscript(error, entries.reverse()) : error;
    }
  }

  async entry(hash: string): Promise<Entry> {
    const cached = this.cache.get(hash);
    if (cached) return cached;
    const json = await this.store.getContent(hash);
    const entry = JSON.parse(json) as Entry;
    this.cache.set(hash, entry, { size: json.length });
    return entry;
  }

  private async put(entry: Entry): Promise<string> {
    const json = JSON.stringify({ version: 1, ...entry });
    const hash = await this.store.putContent(json);
    this.cache.set(hash, entry, { size: json.length });
    return hash;
  }
}

/** The chain as the API takes it, with neighbours of the same role joined. */
export function messagesOf({ root, entries }: Pick<Chain, 'entries'> & { root?: Root }): Message[] {
  const messages = [...(root?.messages ?? [])];
  for (const { kind, content } of entries) {
    const role = kind === 'reply' ? 'assistant' : 'user';
    const last = messages.at(-1);
    if (last?.role === role) messages[messages.length - 1] = { role, content: [...last.content, ...content] };
    else if (content.length > 0) messages.push({ role, content });
  }
  return messages;
}

export function userInputIn({ root, entries }: Pick<Chain, 'entries'> & { root?: Root }): UserInput[] {
  return [...(root?.said ?? []), ...entries.flatMap((entry) => (entry.kind === 'turn' ? entry.said : []))];
}

/** What people have asked for since the last task was finished. */
export function openRequestsIn(said: UserInput[]): string[] {
  const open = said.slice(said.findLastIndex(({ kind }) => kind === 'finished') + 1);
  return open.flatMap((item) => (item.kind === 'words' ? [item.text] : []));
}

export function wordsIn(chain: Chain): string[] {
  return userInputIn(chain).flatMap((said) => (said.kind === 'words' ? said.text : []));
}

export function briefedIn({ root, entries }: Chain): Briefed {
  const last = entries.findLast((entry): entry is Turn => entry.kind === 'turn' && entry.told !== undefined);
  return last?.told ?? root.told;
}

export function callsIn(content: Block[]): ToolUseBlock[] {
  return content.filter((block) => block.type === 'tool_use');
}

export function textIn(content: Block[]): string {
  return content.flatMap((block) => (block.type === 'text' ? [block.text] : [])).join('\n\n');
}
