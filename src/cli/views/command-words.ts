// How every view words a running command. It is plain text, so that the page can use it too.
import { oneLine } from '../../../workflows/protocol/text.ts';
import type { RunningCommand } from '../../client/commands.ts';
import { span } from './time.ts';

/** A shorter gap is an ordinary one between two lines. */
const SILENT_AFTER_S = 2;

/** A child's command is named with its unit, or else the child. `viewed` is the id of the session that is being shown. */
export function commandTitle({ session, unit, title }: RunningCommand, viewed: string | undefined): string {
  const owner = unit ?? (session === viewed ? undefined : session);
  return oneLine(owner === undefined ? title : `${owner} · ${title}`, 300);
}

/** "running for 3m, silent for 40s". */
export function commandTimes({ runningSeconds, silentSeconds }: RunningCommand): string {
  const running = `running for ${span(runningSeconds * 1000)}`;
  return silentSeconds < SILENT_AFTER_S ? running : `${running}, silent for ${span(silentSeconds * 1000)}`;
}
