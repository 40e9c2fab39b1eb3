import type { Conversation } from '../conversation/conversation.ts';
import { listFiles } from '../conversation/files.ts';
import { PathIndex } from './path-index.ts';

/** Answers from the last listing while the next is made, so that typing never waits for git. */
export class FileFinder {
  #index = new PathIndex([]);
  #isListing = false;

  constructor(private readonly conversation: Conversation) {}

  find(query: string): string[] {
    return this.#index.find(query);
  }

  async refresh(): Promise<void> {
    if (this.#isListing) return;
    this.#isListing = true;
    // A session can be watched from where its repository is not. A path that is typed in full still works there.
    const files = await listFiles(this.conversation).catch(() => []);
    this.#index = new PathIndex(files);
    this.#isListing = false;
  }
}
