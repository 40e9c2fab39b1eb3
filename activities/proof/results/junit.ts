import { XMLParser } from 'fast-xml-parser';
import { joinResults, type Results } from './results.ts';

interface Problem {
  message?: string;
  '#text'?: string;
}

interface Case {
  name?: string;
  classname?: string;
  failure?: (Problem | string)[];
  error?: (Problem | string)[];
  skipped?: unknown;
}

interface Suite {
  name?: string;
  testsuites?: Suite[];
  testsuite?: Suite[];
  testcase?: Case[];
}

const LISTS = ['testsuites', 'testsuite', 'testcase', 'failure', 'error'];
/** How pytest, Gradle and JUnit 4 report a file or a class that could not be loaded. */
const NOT_A_TEST = /^(collection failure|initializationError|classMethod)$/;

const parser = new XMLParser({
  ignoreAttributes: false,
  attributeNamePrefix: '',
  parseTagValue: false,
  htmlEntities: true,
  stopNodes: ['*.system-out', '*.system-err', '*.properties'],
  isArray: (name, _path, _isLeaf, isAttribute) => !isAttribute && LISTS.includes(name),
});

export function readJunit(xml: string): Results {
  return readSuite(parser.parse(xml) as Suite);
}

function readSuite({ name = '', testsuites = [], testsuite = [], testcase = [] }: Suite): Results {
  const inner = [...testsuites, ...testsuite].map(readSuite);
  return joinResults([...testcase.map((one) => readCase(one, name)), ...inner]);
}

function readCase({ name = '', classname, failure = [], error = [], skipped }: Case, outer: string): Results {
  const test = { suite: classname || outer, titles: [name] };
  const [problem] = [...failure, ...error];
  if (problem === undefined)
    return { tests: [{ ...test, outcome: skipped === undefined ? 'passed' : 'skipped' }], errors: [] };

  const { message = '', '#text': text = '' } = typeof problem === 'string' ? { message: problem } : problem;
  const whole = text.includes(message) ? text : `${message}\n${text}`.trim();
  if (!name || NOT_A_TEST.test(name) || NOT_A_TEST.test(message))
    return { tests: [], errors: [`${[classname, name].filter(Boolean).join(' ')}: ${whole}`] };
  return { tests: [{ ...test, outcome: 'failed', message: whole }], errors: [] };
}
