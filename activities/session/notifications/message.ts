import { formatSpend } from '../../../workflows/protocol/budget.ts';
import { nameSession } from '../../../workflows/protocol/names.ts';
import type { Notice } from '../../../workflows/protocol/notice.ts';
import {
  describePull,
  type PullRequest,
  type Request,
  type State,
} from '../../../workflows/protocol/status.ts';
import { visible } from '../../../workflows/protocol/text.ts';

/** What a webhook is posted, and what a command reads. Slack shows `text`; the rest is for programs. */
export interface Message {
  text: string;
  version: 1;
  /** The same when a retry delivers the message twice. */
  id: string;
  event: Notice['type'];
  session: string;
  task: string;
  state: State;
  title: string;
  body: string;
  request?: Pick<Request, 'id' | 'unit' | 'kind' | 'summary' | 'detail' | 'options'>;
  pullRequest?: PullRequest;
  /** Answers the request, or shows the result. */
  command: string;
  link: string;
}

/** `origin` is that of `belay ui`. The link has no token: it opens in a browser that has been there before. */
export function compose(notice: Notice, origin: string): Message {
  const session = notice.session.id;
  const link = `${new URL(origin).origin}/#/sessions/${encodeURIComponent(session)}`;
  const { detail, commands, ...words } =
    notice.type === 'request' ? asking(notice) : notice.type === 'ended' ? ending(notice) : onForge(notice);
  const text = [
    `*${prose(words.title)}*`,
    code(detail),
    ...commands.map((command) => `\`${inert(command)}\``),
    `<${link}|Open in belay ui> · ${formatSpend(notice.spent)}`,
  ].join('\n');
  const { id, type: event, task } = notice;
  return { text, version: 1, id, event, session, task, ...words, command: commands[0], link };
}

type Wording = Pick<Message, 'state' | 'title' | 'body' | 'request' | 'pullRequest'> & {
  detail: string;
  commands: [string, ...string[]];
};

function asking({ session, request }: Notice & { type: 'request' }): Wording {
  const { id, unit, kind, summary, detail, options } = request;
  const target = `${shellWord(session.id)} ${id}`;
  return {
    state: 'waiting',
    title: `${nameSession({ session: session.id, unit })} needs you`,
    body: summary,
    request: { id, unit, kind, summary, detail, options },
    detail: [summary, !summary.endsWith(detail) && detail, ...(options ?? []).map((option) => `- ${option}`)]
      .filter(Boolean)
      .join('\n'),
    commands: [
      `belay approve ${target}${kind === 'question' ? ' --message "…"' : ''}`,
      `belay deny ${target}`,
    ],
  };
}

function ending({ session, task, state, result }: Notice & { type: 'ended' }): Wording {
  return {
    state,
    title: `${session.id} ${state === 'done' ? 'is' : 'has'} ${state}`,
    body: result,
    detail: `${task}\n\n${result}`,
    commands: [`belay ${state === 'done' ? 'diff' : 'status'} ${shellWord(session.id)}`],
  };
}

function onForge({ session, task, state, pullRequest }: Notice & { type: 'pull-request' }): Wording {
  return {
    state,
    title: `${session.id}: pull request ${describePull(pullRequest)}`,
    body: pullRequest.url,
    pullRequest,
    detail: `${task}\n\n${pullRequest.url}`,
    commands: [`belay status ${shellWord(session.id)}`],
  };
}

/** Slack makes mentions and links of what stands between angle brackets. */
function prose(text: string): string {
  return visible(text).replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}

/** Slack has no escape for a backtick, which would end the code that holds the text, so a look-alike stands in. */
function inert(text: string): string {
  return prose(text).replaceAll('`', 'ˋ');
}

function code(text: string): string {
  return `\`\`\`\n${inert(text)}\n\`\`\``;
}

function shellWord(text: string): string {
  return /^[\w.:/@+-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}
