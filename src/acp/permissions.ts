import type { AgentContext, PermissionOption, RequestPermissionRequest } from '@agentclientprotocol/sdk';
import type { Request } from '../../workflows/protocol/status.ts';
import { visible } from '../../workflows/protocol/text.ts';
import { type Choice, choicesOf } from '../conversation/choices.ts';
import { askedCall } from './updates.ts';

/** Undefined if the editor gave no answer. `signal` tells it that none is needed any more. */
export async function askEditor(
  editor: AgentContext,
  sessionId: string,
  request: Request,
  workspace: string,
  signal: AbortSignal,
): Promise<Choice | undefined> {
  const choices = choicesOf(request);
  const options = choices.map((choice) => ({
    optionId: idOf(choice),
    kind: kindOf(choice),
    name: visible(choice.label),
  }));
  const asked: RequestPermissionRequest = { sessionId, toolCall: askedCall(request, workspace), options };
  const { outcome } = await editor.request('session/request_permission', asked, {
    cancellationSignal: signal,
  });
  return outcome.outcome === 'selected'
    ? choices.find((choice) => idOf(choice) === outcome.optionId)
    : undefined;
}

function idOf(choice: Choice): string {
  return choice.allEdits ? 'allow_all_edits' : kindOf(choice);
}

function kindOf({ decision, remember, allEdits }: Choice): PermissionOption['kind'] {
  if (decision === 'deny') return 'reject_once';
  return remember || allEdits ? 'allow_always' : 'allow_once';
}
