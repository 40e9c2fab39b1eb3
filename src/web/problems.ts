// Words a request that does not fit its schema for a person.
import type * as z from 'zod';
import { capitalize } from '../../workflows/protocol/text.ts';
import { LABELS } from './labels.ts';

const NOT_UNDERSTOOD = 'The request was not understood. If Belay has been updated, reload the page.';

const TYPES: Record<string, string> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'yes or no',
  array: 'a list',
};

/** One sentence for each field that is wrong. The issues must come from a parse with `reportInput`. */
export function describeIssues(issues: z.core.$ZodIssue[]): string {
  return [...new Set(issues.map(describeIssue))].join('\n');
}

function describeIssue(issue: z.core.$ZodIssue): string {
  const name = issue.path.findLast((key) => typeof key === 'string');
  const complaint = complaintOf(issue);
  return name && complaint ? `${labelOf(name)} ${complaint}.` : NOT_UNDERSTOOD;
}

/** Undefined for what only a program can get wrong. */
function complaintOf(issue: z.core.$ZodIssue): string | undefined {
  switch (issue.code) {
    case 'invalid_type':
      if (issue.input === undefined) return 'is missing';
      return TYPES[issue.expected] && `must be ${TYPES[issue.expected]}`;
    case 'too_small':
      if (issue.origin !== 'number') return 'cannot be empty';
      return `must be ${issue.inclusive ? 'at least' : 'more than'} ${issue.minimum}`;
    case 'too_big':
      if (issue.origin === 'string') return `can have at most ${issue.maximum} characters`;
      return `must be ${issue.inclusive ? 'at most' : 'less than'} ${issue.maximum}`;
    case 'invalid_value':
      return `must be one of ${issue.values.join(', ')}`;
    case 'unrecognized_keys':
      return undefined;
    default:
      // Belay's own schemas say what they want: "expected a duration such as 90s".
      return issue.message.startsWith('expected ')
        ? issue.message.replace('expected', 'must be')
        : 'is not valid';
  }
}

function labelOf(name: string): string {
  const labels: Record<string, string> = LABELS;
  return labels[name] ?? capitalize(name.replace(/[A-Z]/g, ' $&').toLowerCase());
}
