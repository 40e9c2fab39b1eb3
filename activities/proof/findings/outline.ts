// Splits a test file into its tests and the code around them. It goes by indentation and a few patterns, so that one
// reader serves every language. Code that it misreads ends up in a larger piece, which is still compared.

import { posix } from 'node:path';

export interface Piece {
  /** A `definition` matters to the tests that use its name. What is `ambient` acts on all tests in its scope. */
  kind: 'test' | 'definition' | 'ambient';
  names: string[];
  /** Without comments, layout and the choice of quotes. */
  code: string;
  /** The opening lines of the groups that hold it, the outermost first. */
  scope: string[];
}

const STRING = String.raw`"""[^]*?"""|'''[^]*?'''|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\x60(?:\\[^]|[^\x60\\])*\x60`;
const TOKEN = new RegExp(String.raw`${STRING}|[\p{L}\p{N}_$]+|\S`, 'gu');
/** Go's build constraints are comments that decide whether a file is compiled. */
const SLASH_COMMENT = new RegExp(
  String.raw`(${STRING})|(?<!\\)\/\/(?!go:| \+build).*|(?<!\\)\/\*[^]*?\*\/`,
  'g',
);
const HASH_COMMENT = new RegExp(`(${STRING})|#.*`, 'g');

/** The first string of a call, or of the call that follows a table of cases. */
const TITLE = String.raw`(?:[^]*?[\]\x60)]\s*\()??\s*(["'\x60])(?<name>.*?)(?<!\\)\1`;
const TESTS = [
  new RegExp(
    String.raw`^(?:await )?(?:t\.)?[xf]?(?:it|test|specify)\b(?!\.(?:describe|before|after|use|extend))(?:\.\w+)*(?:\s*\(|(?=\x60| ["']))(?:${TITLE})?`,
  ),
  /^(?:async )?def (?<name>test\w*)/,
  /^func (?:\(.*?\) )?(?<name>(?!TestMain\b)(?:Test|Example|Fuzz)\w*)\(/,
];
const ANNOTATED_TEST = /^\s*(?:@(?:[\w.]+\.)?(?:\w*Test|TestFactory|Property)\b|#\[(?:\w+::)*(?:rs)?test\b)/m;
const HOLDS_TESTS =
  /^\s*(?:(?:await )?[xf]?(?:it|test|specify)\b[\w.]*\s*[(`'"]|(?:async )?def test|@(?:[\w.]+\.)?\w*Test\b|#\[(?:\w+::)*(?:rs)?test\b)/m;
const ANNOTATION = /^(@|#\[)/;
const IMPORT =
  /^(import\b(?!\()|from \S+ import\b|(pub )?use |(const|let|var) [^=]+= *require\([^()]*\)[\w.]*[;,]?$)/;
const DEFINITION = [
  /^(?:export |default |pub(?:\(\w+\))? |async |public |private |protected |static |final |abstract )*(?:function\*?|def|fn|fun|func(?: \(.*?\))?|class|struct|enum|interface|type|trait|mod|const|let|var|val|macro_rules!) +([\w$]+)/,
  /^(?:const|let|var) +([{[][^=]*)=/,
  /^(?:(?:module\.)?exports\.)?([\w$]+)(?:: [^=]+)? =(?!=)/,
  /^(?!await |return |new |throw |delete |del |else |with |if |for |while |raise |assert )(?:[\w.<>[\],?]+ )+(\w+) *[(=;]/,
];
/** Definitions that a runner finds by itself. */
const AMBIENT_NAME =
  /^(pytest\w*|collect_ignore\w*|__test__|(set_?up|tear_?down)(_?(class|module|method|function))?|load_tests|TestMain|init)$/i;
const AMBIENT_ANNOTATION = /autouse|@(Before|After|Rule|ClassRule|RegisterExtension)/;
/** Statements that say nothing of what a test does. */
const INERT =
  /^(package [\w.]+|["']use strict["']|export \{[^}]*\}|module\.exports *= *\{[\w\s,]*\}|"""[^]*"""|pass|\W*);?$/;

export function outline(path: string, text: string): Piece[] {
  const comment = /\.(py|rb|exs?)$/.test(path) ? HASH_COMMENT : SLASH_COMMENT;
  // Each string is put on one line, since its own lines need not be indented.
  const bare = text.replace(comment, (_, string?: string) => string?.replaceAll('\n', '\\n') ?? '');
  return readPieces(
    path,
    bare.split('\n').filter((line) => line.trim()),
    [],
  );
}

export function wordsOf(code: string): string[] {
  return code.match(/[\p{L}_$][\p{L}\p{N}_$]*/gu) ?? [];
}

function readPieces(path: string, lines: string[], scope: string[]): Piece[] {
  return statementsOf(lines).flatMap(({ annotations, body }): Piece[] => {
    const [head = '', ...inner] = body;
    const [marks, source] = [annotations.join('\n'), body.join('\n').trim()];
    const laidOut = path.endsWith('.py') ? markBlocks(body) : source;
    const piece = { code: normalizeCode(path, `${marks}\n${laidOut}`), scope };
    const test = TESTS.map((pattern) => pattern.exec(source)).find(Boolean);
    if (test || (ANNOTATED_TEST.test(`${marks}\n${head}`) && !/\bclass /.test(head))) {
      const name = test?.groups?.name ?? /\b(?:void|fn|fun) +(\w+)/.exec(head)?.[1];
      return [
        {
          ...piece,
          kind: 'test',
          names: [name ?? head.trim().replace(/, *(async )?(function *)?\(.*$/, ')')],
        },
      ];
    }
    if (HOLDS_TESTS.test(inner.join('\n')))
      return readPieces(path, inner, [...scope, normalizeCode(path, `${marks}\n${head}`)]);
    if (INERT.test(source)) return [];
    if (IMPORT.test(source)) return readImport(path, source).map((one) => ({ ...one, scope }));
    const names = wordsOf(DEFINITION.map((pattern) => pattern.exec(source)?.[1]).find(Boolean) ?? '');
    const isAmbient =
      names.length === 0 || names.some((name) => AMBIENT_NAME.test(name)) || AMBIENT_ANNOTATION.test(marks);
    return [{ ...piece, kind: isAmbient ? 'ambient' : 'definition', names }];
  });
}

/** A statement is a line with all that is indented below it, or closes it. */
function statementsOf(lines: string[]): { annotations: string[]; body: string[] }[] {
  const statements = [];
  let annotations: string[] = [];
  for (let at = 0; at < lines.length;) {
    const depth = lines[at]?.search(/\S/) ?? 0;
    const continues = (line = ''): boolean =>
      line.search(/\S/) > depth || (line.search(/\S/) === depth && /^\s*[)\]}{]/.test(line));
    const start = at++;
    while (at < lines.length && continues(lines[at])) at++;
    const body = lines.slice(start, at);
    const [head = ''] = body;
    if (ANNOTATION.test(head.trim()) && !/\b(void|fn|fun) /.test(head)) annotations.push(...body);
    else {
      statements.push({ annotations, body });
      annotations = [];
    }
  }
  return statements;
}

/** A piece for each name, so that importing one more changes nothing for the others. */
function readImport(path: string, source: string): Omit<Piece, 'scope'>[] {
  const isForEffect = /^import\s*["']/.test(source) && !path.endsWith('.go');
  if (isForEffect || /^from \S+ import \*/.test(source))
    return [{ kind: 'ambient', names: [], code: normalizeCode(path, source) }];
  const from = /\bfrom\s*["'].*|\brequire\(.*|^from \S+|^(?:pub )?use [^{]*(?=\{)/.exec(source)?.[0] ?? '';
  const origin = wordsOf(normalizeCode(path, from).replace(/^(from|require|use) /, ''));
  const items = source
    .replace(from, ' ')
    .replace(/\b(import|use|const|let|var|type|static)\b/g, ' ')
    .split(/[,\n]/);
  return items.flatMap((item) => {
    const words = wordsOf(item);
    const names = /^\s*[\w.]+\s*$/.test(item) && path.endsWith('.py') ? words.slice(0, 1) : words.slice(-1);
    return words.length > 0
      ? [{ kind: 'definition' as const, names, code: `"${[...origin, ...words].join(' ')}"` }]
      : [];
  });
}

/** In Python the end of a block is only in the layout, so it gets a token. */
function markBlocks(lines: string[]): string {
  const depths: number[] = [];
  let brackets = 0;
  const marked = lines.map((line) => {
    const depth = line.search(/\S/);
    let ends = '';
    for (; brackets === 0 && depth < (depths.at(-1) ?? 0); ends += '⌋') depths.pop();
    if (brackets === 0 && depth !== depths.at(-1)) depths.push(depth);
    for (const token of line.match(TOKEN) ?? [])
      brackets += Number(/^[([{]$/.test(token)) - Number(/^[)\]}]$/.test(token));
    return ends + line;
  });
  return marked.join('\n');
}

function normalizeCode(path: string, source: string): string {
  const tokens = (source.match(TOKEN) ?? []).map((token) => {
    if (token.length < 2 || !/^["'`]/.test(token)) return token;
    const text = token.slice(1, -1).replace(/\\?["']/g, "'");
    // A relative path means the same from wherever the file has moved to.
    return `"${/^\.\.?(\/|$)/.test(text) ? posix.join(posix.dirname(path), text).replace(/\.[cm]?[jt]sx?$/, '') : text}"`;
  });
  return tokens
    .filter((token, at) => token !== ';' && !(token === ',' && /^[)\]}]$/.test(tokens[at + 1] ?? '')))
    .join(' ')
    .replace(/\( ([\w$]+) \) = >/g, '$1 = >');
}
