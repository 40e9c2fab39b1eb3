// Converts session events to ACP updates. Pure.
import type { SessionUpdate, ToolCall, ToolCallUpdate } from '@agentclientprotocol/sdk';
import type { SessionEvent } from '../../workflows/protocol/events.ts';
import { summarizeRequest } from '../../workflows/protocol/names.ts';
import { type Request, type Status, TEXT_LIMITS } from '../../workflows/protocol/status.ts';
import { oneLine, visible } from '../../workflows/protocol/text.ts';
import { render } from '../cli/text.ts';
import { eventView } from '../cli/views/event.ts';
import { type Draft, type Event, type Progress, checkTitle } from '../conversation/progress.ts';
import { changeContent, fenced, kindOf, textBlock, verbatim } from './content.ts';

const PLAN_STATES = { pending: 'pending', active: 'in_progress', done: 'completed' } as const;
const RESTART_NOTICE = '\n\n*The reply broke off, and starts again.*\n\n';

export interface UpdateContext {
  before: Progress;
  after: Progress;
  /** Where the session's paths start from. */
  workspace: string;
  /** The id under which the editor knows a call. One that was asked about keeps its request's. */
  idOf(call: string): string;
}

export function updatesFor(event: SessionEvent, setting: UpdateContext): SessionUpdate[] {
  const { before, after, workspace } = setting;
  switch (event.type) {
    case 'started':
      return before.phase === 'new' ? [userMessage(event.task)] : [];
    case 'message':
      return [userMessage(event.text)];
    case 'delta':
    case 'reply':
      return replyUpdates(before.draft, event.type === 'reply' ? event : (after.draft as Draft));
    case 'tool-started':
    case 'check-started': {
      const [title, kind] =
        event.type === 'tool-started'
          ? [event.summary, kindOf(event.tool)]
          : [checkTitle(event), 'execute' as const];
      const toolCallId = setting.idOf(event.call);
      if (toolCallId !== event.call) return [changed({ toolCallId, status: 'in_progress' })];
      return [{ sessionUpdate: 'tool_call', toolCallId, title: visible(title), kind, status: 'in_progress' }];
    }
    case 'output': {
      const call = after.calls.find(({ id }) => id === event.call);
      return call ? [changed({ toolCallId: setting.idOf(call.id), content: verbatim(call.output) })] : [];
    }
    case 'tool-ended':
      return [toolEnded(event, setting)];
    case 'check-ended':
      return [
        changed({
          toolCallId: event.call,
          status: event.passed ? 'completed' : 'failed',
          content: verbatim(event.text),
        }),
      ];
    case 'plan': {
      const entries = event.items.map(({ text, status }) => ({
        content: visible(text),
        status: PLAN_STATES[status],
        priority: 'medium' as const,
      }));
      return [{ sessionUpdate: 'plan', entries }];
    }
    case 'request':
      if (event.request.kind === 'question') return [agentMessage(questionText(event.request))];
      return [{ sessionUpdate: 'tool_call', ...askedCall(event.request, workspace) }];
    case 'decision': {
      const { request, decision, message } = event;
      const status = decision === 'allow' ? 'completed' : 'failed';
      const closed = request.kind === 'question' ? [] : [changed({ toolCallId: request.id, status })];
      return message ? [...closed, userMessage(message)] : closed;
    }
    case 'request-closed': {
      const request = before.requests.find(({ id }) => id === event.request);
      // The log of a child's parent does not say how its request was answered.
      const status = request?.session === event.session ? 'failed' : 'completed';
      return request && request.kind !== 'question' ? [changed({ toolCallId: request.id, status })] : [];
    }
    case 'ended':
      return event.state === 'done' || before.phase === 'ended' ? [] : [aside(event.result)];
    case 'retry':
      return [aside(render(eventView(event)))];
    case 'paused':
    case 'resumed':
      return [];
    default: {
      const text = render(eventView(event));
      return text ? [aside(text)] : [];
    }
  }
}

/** What `now` adds to what was sent. Text cannot be taken back, so a reply that starts again says so. */
export function replyUpdates(sent: Draft | undefined, now: Draft): SessionUpdate[] {
  const isSame = sent?.attempt === now.attempt;
  const rest = (kind: 'thinking' | 'text'): string =>
    isSame ? now[kind].slice(sent[kind].length) : now[kind];
  const chunk = (
    sessionUpdate: 'agent_thought_chunk' | 'agent_message_chunk',
    text: string,
  ): SessionUpdate[] => (text ? [{ sessionUpdate, messageId: now.attempt, content: textBlock(text) }] : []);
  return [
    ...chunk('agent_message_chunk', !isSame && sent?.text ? RESTART_NOTICE : ''),
    ...chunk('agent_thought_chunk', rest('thinking')),
    ...chunk('agent_message_chunk', rest('text')),
  ];
}

/** A request, as the call that the editor asks about. */
export function askedCall(
  { id, kind, summary, detail, reason, tip, whole, session, unit }: Request,
  workspace: string,
): ToolCall {
  const tool = kind === 'tool' ? (/^\w+/.exec(summary)?.[0] ?? '') : '';
  // A command may be written to look like a patch.
  const shown = kindOf(tool) === 'edit' ? changeContent(detail, workspace) : { content: verbatim(detail) };
  const remarks = [
    whole && `This is clipped. See all of it: belay show ${session} ${id}`,
    reason && `Why: ${reason}`,
    tip,
  ];
  return {
    toolCallId: id,
    title: visible(summarizeRequest({ unit, summary })),
    kind: kindOf(tool),
    status: 'pending',
    locations: shown.locations ?? undefined,
    content: [...(shown.content ?? []), ...verbatim(remarks.filter(Boolean).join('\n'))],
  };
}

export function isAbout(request: Request, call: Event<'tool-started'>): boolean {
  return request.kind === 'tool' && request.summary === oneLine(call.summary, TEXT_LIMITS.summary);
}

export function usageUpdate({ context, spent }: Status): SessionUpdate | undefined {
  const cost = spent.usd === null ? null : { amount: spent.usd, currency: 'USD' };
  return context && { sessionUpdate: 'usage_update', used: context.tokens, size: context.limit, cost };
}

/** Belay's own words, set apart from the model's. */
export function aside(text: string): SessionUpdate {
  return agentMessage(`\n\n${fenced(text)}\n\n`);
}

function toolEnded(event: Event<'tool-ended'>, setting: UpdateContext): SessionUpdate {
  const { call, summary, tool, text, diff, isError } = event;
  const shown = diff && !isError ? changeContent(diff, setting.workspace) : { content: verbatim(text) };
  const toolCallId = setting.idOf(call);
  const status = isError ? 'failed' : 'completed';
  if (setting.before.calls.some(({ id }) => id === call)) return changed({ toolCallId, status, ...shown });
  // A call that was refused never started.
  return {
    sessionUpdate: 'tool_call',
    toolCallId,
    title: visible(summary),
    kind: kindOf(tool),
    status,
    content: verbatim(text),
  };
}

function questionText({ detail, options = [] }: Request): string {
  return `\n\n${detail}\n\n${options.map((option) => `- ${option}\n`).join('')}`;
}

function changed(update: ToolCallUpdate): SessionUpdate {
  return { sessionUpdate: 'tool_call_update', ...update };
}

function userMessage(text: string): SessionUpdate {
  return { sessionUpdate: 'user_message_chunk', content: textBlock(text) };
}

function agentMessage(text: string): SessionUpdate {
  return { sessionUpdate: 'agent_message_chunk', content: textBlock(text) };
}
