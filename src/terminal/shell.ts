// `!command`. It runs in the person's checkout and never in a clone: only the runner may change that, and the agent
// can plant things there, such as a git setting, that would run with the person's rights.
import { realpath } from 'node:fs/promises';
import { isAbsolute } from 'node:path';
import { splitEnvironment } from '../../activities/system/environment.ts';
import { UsageError, ifExists } from '../../activities/system/errors.ts';
import { maskSecrets } from '../../activities/system/secrets.ts';
import { isWithin } from '../../activities/workspace/folders.ts';
import type { Text } from '../cli/text.ts';
import type { Conversation } from '../conversation/conversation.ts';
import { OwnCommand } from './own-command.ts';
import { type Ran, ranView } from './views/shell.ts';

interface Place {
  folder: string;
  /** The agent works on the same files. */
  isShared: boolean;
}

/** Runs one of the person's commands at a time. */
export class Shell {
  running?: OwnCommand;

  constructor(private readonly conversation: Conversation) {}

  /** Gives what to show once it has ended. With `!!` the agent is not told. */
  async run(line: string): Promise<Text> {
    const { conversation } = this;
    const text = line.replace(/^!!?/, '').trim();
    if (text === '') throw new UsageError('Put a command after it, such as !git status.');
    const place = await findPlace(conversation);
    if (this.running) throw new UsageError('Your last command is still running. Esc ends it.');
    const command = (this.running = new OwnCommand(text, place.folder, conversation.context.env));
    const failure = await command.ended.finally(() => (this.running = undefined));
    const ran = { text, output: command.output, failure, ...place };
    return ranView(ran, line.startsWith('!!') ? 'withheld' : await this.#tellAgent(command, ran));
  }

  async #tellAgent(
    command: OwnCommand,
    { failure, folder, isShared }: Ran,
  ): Promise<'attached' | 'withheld' | 'full'> {
    const { conversation } = this;
    if (conversation.session && (await conversation.stored()).units) return 'withheld';
    const { secrets } = splitEnvironment(conversation.context.env, []);
    const where = isShared ? folder : 'their own checkout, which does not have your changes';
    const attachment = [
      `The user ran a command in ${where}${failure ? ` (${failure})` : ''}.`,
      `$ ${maskSecrets(command.text, secrets)}`,
      command.outputWithout(secrets),
    ];
    return conversation.attach(attachment.join('\n')) ? 'attached' : 'full';
  }
}

async function findPlace(conversation: Conversation): Promise<Place> {
  const here = await realpath(conversation.options.repo ?? '.');
  if (!conversation.session)
    return { folder: here, isShared: (await conversation.previewSettings()).inPlace };
  const { repo, workspace } = await conversation.stored();
  // The repository may be a URL, or on another machine.
  const root = isAbsolute(repo) ? await ifExists(realpath(repo)) : undefined;
  if (!root) return { folder: here, isShared: false };
  return { folder: isWithin(root, here) ? here : root, isShared: workspace === repo };
}
