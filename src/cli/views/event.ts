import { formatBudget } from '../../../workflows/protocol/budget.ts';
import { wordingOf } from '../../../workflows/protocol/choices.ts';
import type { SessionEvent } from '../../../workflows/protocol/events.ts';
import { baselineMoment } from '../../../workflows/protocol/proof.ts';
import { describeChange } from '../../../workflows/protocol/setting-changes.ts';
import { capitalize, clip, oneLine, plural } from '../../../workflows/protocol/text.ts';
import { checkName } from '../../client/unit-wording.ts';
import { type Text, block, bold, cyan, diffLine, dim, green, joined, red, yellow } from '../text.ts';
import { pullView } from './pulls.ts';
import { requestHeading } from './request.ts';
import { doingView, planProgress, planView } from './status.ts';
import { clock } from './time.ts';
import { unitEventView } from './units.ts';

const OUTPUT_LINES = 8;
const DIFF_LINES = 24;
const LINE_LIMIT = 300;

/** What one event says. Belay's marks stand in the first column, and everyone else's text behind a margin. */
export function eventView(event: SessionEvent, whole = false): Text {
  switch (event.type) {
    case 'started':
      return mark(
        cyan('▶'),
        bold(event.session),
        '  ',
        whole ? indented(event.task) : oneLine(event.task, LINE_LIMIT),
      );
    case 'note':
      return event.level === 'warning'
        ? mark(yellow('!'), indented(event.text))
        : dim(mark('·', indented(event.text)));
    case 'reply':
      return joined([whole && prose(event.thinking, (part) => dim(part)), prose(event.text)], '\n');
    case 'tool-started':
      return mark(cyan('●'), oneLine(event.summary, LINE_LIMIT));
    case 'tool-ended':
      if (event.diff && !event.isError) return diffView(event.diff, whole);
      return outputView(event.text, whole, event.isError ? red : dim);
    case 'check-started':
      return mark(
        cyan('●'),
        `${oneLine(checkName(event), LINE_LIMIT)}: ${oneLine(event.command, LINE_LIMIT)}`,
      );
    case 'check-ended':
      return checkView(event, whole);
    case 'plan':
      return [
        mark(cyan('≡'), `Plan: ${planProgress(event.items)}`),
        event.items.length > 0 && ['\n', planView(event.items)],
      ];
    case 'request':
      return [requestHeading(event.request), whole && ['\n', block(event.request.detail, yellow('  │ '))]];
    case 'decision':
      return decisionView(event);
    case 'message':
      return mark(cyan('>'), bold(event.by ?? 'message'), ': ', indented(event.text));
    case 'budget':
      return mark(cyan('$'), `The budget is now ${formatBudget(event.budget)}`, by(event));
    case 'configured':
      return mark(
        cyan('~'),
        `Changed at ${clock(event.time)}`,
        by(event),
        indented(event.changes.map((change) => `\n${describeChange(change)}`).join('')),
      );
    case 'paused':
      return mark(yellow('‖'), 'Paused', by(event));
    case 'resumed':
      return mark(cyan('▶'), 'Resumed', by(event));
    case 'retry':
      return mark(
        yellow('↻'),
        doingView({ doing: event.reason, until: event.until }),
        dim(`  ${oneLine(event.detail, LINE_LIMIT)}`),
      );
    case 'breaker':
      return mark(yellow('!'), `Gave up fixing "${event.fault}" after ${plural(event.tries, 'attempt')}`);
    case 'compacted':
      return dim(mark('·', `Compacted the conversation from ${event.before} to ${event.after} tokens`));
    case 'rewound':
      return mark(cyan('↶'), `Rewound to step ${event.to}, as step ${event.step}`);
    case 'child-started':
      return !event.isUnit && mark(cyan('▶'), event.child, dim(`  ${event.task}`));
    case 'child-ended':
      if (event.isUnit) return undefined;
      return mark(
        event.state === 'done' ? green('✓') : red('✗'),
        `${event.child} ${event.state}`,
        dim(`  ${oneLine(event.result, 100)}`),
      );
    case 'units-listed':
      return dim(mark('·', plural(event.list.total, 'unit')));
    case 'units':
      return unitEventView(event);
    case 'pull-request':
      return mark(cyan('⇡'), 'Pull request ', pullView(event.pullRequest));
    case 'ended':
      if (event.isRepeat) return undefined;
      // The final answer has been shown, as the last reply.
      return event.state === 'done' ? mark(green('✓'), 'Done') : mark(red('✗'), indented(event.result));
    case 'checkpoint':
      return whole && dim(mark('·', `Step ${event.step} is checkpoint ${event.checkpoint.slice(0, 12)}`));
    case 'request-closed':
    case 'delta':
    case 'output':
      return undefined;
  }
}

function checkView(event: SessionEvent & { type: 'check-ended' }, whole: boolean): Text {
  const { passed, baseline, text } = event;
  const check = oneLine(checkName(event), LINE_LIMIT);
  const moment = capitalize(baselineMoment(event));
  const verdict = baseline
    ? dim(mark('·', `${moment}, ${check} ${passed ? 'passes' : 'fails'}`))
    : mark(passed ? green('✓') : red('✗'), `${check} ${passed ? 'passed' : 'failed'}`);
  return joined([(whole || !passed) && outputView(text, whole, dim), verdict], '\n');
}

function decisionView(event: SessionEvent & { type: 'decision' }): Text {
  const { request, decision, message, remembered } = event;
  return mark(
    // An answer may well be a no.
    request.kind === 'question' ? cyan('>') : decision === 'allow' ? green('✓') : red('✗'),
    wordingOf(request).done[decision],
    by(event),
    dim(`: ${request.summary}`),
    remembered && dim(indented(`, and from now on ${remembered.join(', ')}`)),
    message && ['\n', block(message)],
  );
}

function outputView(text: string, whole: boolean, style: (...text: Text[]) => Text): Text {
  if (!text.trim()) return undefined;
  const lines = text.trimEnd().split(/\r?\n/);
  const shown = whole ? lines : lines.slice(-OUTPUT_LINES).map((line) => clip(line, LINE_LIMIT));
  const omitted = lines.length - shown.length;
  return [
    omitted > 0 && dim(`  │ … ${plural(omitted, 'line')}\n`),
    block(shown.join('\n'), dim('  │ '), (part) => style(part)),
  ];
}

function diffView(diff: string, whole: boolean): Text {
  const all = diff.trimEnd().split(/\r?\n/);
  // The call's summary has named the file.
  const lines = all.slice(
    Math.max(
      0,
      all.findIndex((line) => line.startsWith('@@')),
    ),
  );
  const shown = whole ? lines : lines.slice(0, DIFF_LINES).map((line) => clip(line, LINE_LIMIT));
  const omitted = lines.length - shown.length;
  return [
    block(shown.join('\n'), dim('  │ '), diffLine),
    omitted > 0 && dim(`\n  │ … ${plural(omitted, 'line')}`),
  ];
}

function prose(text: string, style?: (line: string) => Text): Text {
  return text.trim() ? block(text.trim(), '  ', style) : undefined;
}

function mark(sign: Text, ...text: Text[]): Text {
  return [sign, ' ', text];
}

function indented(text: string): string {
  return text.trimEnd().replaceAll('\n', '\n  ');
}

function by(event: { by?: string }): Text {
  return event.by && ` by ${oneLine(event.by, 80)}`;
}
