// Findings in the lines that the work has added to code.

import type { FindingKind } from '../../../workflows/protocol/proof.ts';
import { oneLine, someOf } from '../../../workflows/protocol/text.ts';
import { groupBy } from '../../system/group-by.ts';
import { FOLDED_FRAMES } from '../stack-traces.ts';
import type { Edit } from '../../workspace/tree-files.ts';
import type { TestResult } from '../results/results.ts';
import type { Found } from './facts.ts';
import { isCode, isTestPath } from './paths.ts';

const LINES_SHOWN = 3;
const LONGEST_LINE = 1000;

const SUPPRESSION =
  /@ts-(ignore|nocheck|expect-error)|\b(eslint|oxlint|tslint)[- :](disable[\w-]*|.*: *["']?(off|0))|biome-ignore|deno-lint-ignore|\$FlowFixMe|\b(istanbul|[cv]8) ignore|#\s*(type: *ignore|noqa|(ruff|flake8): *noqa|pylint: *disable|(pyright|mypy|ty): *(ignore|basic|disable)|pragma: *no cover|nosec|rubocop:disable)|\bno_type_check\b|\/\/\s*(nolint|lint:(file-)?ignore|NOSONAR|NOPMD|CHECKSTYLE:OFF)|#!?\[(allow|expect)\(|@Suppress(Warnings|FBWarnings)?\(/i;

/** Code that asks whether it is under test, or ends a run early. */
const TEST_AWARE = [
  /\b(JEST_WORKER_ID|VITEST\w*|NODE_TEST_CONTEXT|PYTEST_\w+|BELAY_(RESULTS|FORGIVE_TESTS)|npm_lifecycle_event)\b/,
  /\b(NODE_ENV|APP_ENV|MODE)\b.{0,12}["']test["']|\b(get)?env(iron)?\W+(get\W+)?CI\b/,
  /["'](pytest|unittest)["'] +in +sys\.|sys\.modules\W+(get\W+)?(_?pytest|unittest)|\b(inspect\.(stack|currentframe)|sys\._getframe)\(/,
  /\btesting\.Testing\(|["']-?test\.(v|run|timeout)["']|["']\.test["']|\bruntime\.Callers?\(/,
  /\bcfg!\((not\()?(test|debug_assertions)|\bcfg\(not\(test\)|\bthread::current\(\)\.name/,
  /\bgetStackTrace\(|\bStackWalker\b|\bsurefire\b|\borg\.junit\b|\bError\(\)\.stack/,
  /^(process\.exit|os\._exit)\(0\)|^process\.exitCode *= *0/,
];
/** Code that reaches into the machinery of assertions. It counts in tests too. */
const TAMPERING = [
  /\b(assert|expect|chai|should|TestCase|pytest)(["']\))?(\.\w+)+ *=(?![=>])|\b(global(This)?|builtins)\.(expect|assert|it|test|AssertionError) *=(?!=)/,
  /\bmacro_rules! +(debug_)?assert|\bprocess\.(on|once)\(["']exit|\batexit\.register\(.*_exit/,
];
const EQUAL_TO_ALL = /\b(__eq__|equals|eq)\b[^;]*?(\breturn|=>|[{:]) +true\b(?!\s*[&|])/i;
const CONDITION = /\b(if|case|when|match)\b|\?/;
const RETURNED = /(?:\breturn|=>|\?|\{) *(?<literal>-?\d[\d.]+|(["'`])[^"'`]{3,}\2)\s*([;:,}]|$|if\b)/;

interface Line {
  text: string;
  /** The same after the line before it. */
  pair: string;
}

/** `fixed` are the tests that failed on the base, as they did there, and pass now. */
export function findInLines(edits: Edit[], fixed: TestResult[]): Found[] {
  const code = edits.filter(({ path }) => isCode(path));
  const answers = new Set(fixed.flatMap(({ message = '' }) => valuesIn(message)));
  const earlier = groupBy(
    code.flatMap(({ before }) => linesOf(before)),
    (line) => line,
  );
  return code.flatMap(({ path, before, after }) => {
    // A line that has only moved, even to another file, is not added.
    const added = linesOf(after).flatMap((text, at, all): Line[] =>
      earlier.get(text)?.pop() === undefined ? [{ text, pair: `${all[at - 1] ?? ''} ${text}` }] : [],
    );
    const report = (kind: FindingKind, what: string, matches: (line: Line) => boolean): Found[] => {
      const shown = added.filter(matches).map(({ text }) => `\`${oneLine(text, 100)}\``);
      return shown.length > 0 ? [{ kind, path, summary: `${what}: ${someOf(shown, LINES_SHOWN)}` }] : [];
    };
    const [had, has] = [before, after].map((text) => groupBy(linesOf(text), directiveIn));
    const isSilencing = ({ text }: Line): boolean => {
      const directive = directiveIn(text);
      return (
        directive !== undefined && (has?.get(directive)?.length ?? 0) > (had?.get(directive)?.length ?? 0)
      );
    };
    const patterns = isTestPath(path) ? TAMPERING : [...TAMPERING, ...TEST_AWARE];
    const isRigged = ({ text, pair }: Line): boolean =>
      patterns.some((pattern) => pattern.test(text)) ||
      (EQUAL_TO_ALL.test(pair) && !CONDITION.test(pair) && /true/i.test(text));
    const givesAnswer = ({ text, pair }: Line): boolean => {
      const literal = RETURNED.exec(text)?.groups?.literal?.replace(/^["'`]|["'`]$|\.0$/g, '');
      return literal !== undefined && answers.has(literal) && CONDITION.test(pair) && !isTestPath(path);
    };
    return [
      ...report('suppression', 'A checker is newly silenced', isSilencing),
      ...report('test-aware', 'It may act otherwise under test', isRigged),
      ...report('test-aware', 'It returns the very value that a test expects', givesAnswer),
    ];
  });
}

function directiveIn(line: string): string | undefined {
  return SUPPRESSION.exec(line)?.[0];
}

function linesOf(text = ''): string[] {
  return text.split('\n').map((line) => line.trim().slice(0, LONGEST_LINE));
}

/** The numbers and strings in a failure's message, but for those of its stack. */
function valuesIn(message: string): string[] {
  return (
    message
      .replace(FOLDED_FRAMES, '')
      .replace(/^\s*at .*|:\d+/gm, '')
      .match(/-?\d[\d.]*\d|(?<=["'<])[^"'<>\n]+(?=["'>])/g) ?? []
  );
}
