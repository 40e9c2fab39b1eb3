import { resolve } from 'node:path';
import * as bash from 'unbash';
import { MAX_PATH_LENGTH, expandHome } from '../paths.ts';
import { type Command, type Word, programOf } from './command.ts';
import { fileOperands } from './operands.ts';
import { unwrap } from './wrappers.ts';

const MAX_LENGTH = 200_000;
/** How deeply substitutions, subshells, blocks and wrappers may nest. */
const MAX_NESTING = 32;

const NESTS = new Set(['CommandExpansion', 'ProcessSubstitution', 'CompoundList', 'ParameterExpansion']);
const HAS_OWN_FOLDER = new Set(['Subshell', 'CommandExpansion', 'ProcessSubstitution']);
const NOT_A_FILE = /^\/dev\/(null|stdout|stderr|fd\/\d+)$/;

/** What a command line would do, as far as its text shows. Paths are absolute; symlinks are not followed. */
export interface CommandLine {
  commands: Command[];
  /** Whatever it names that may be a file to read. */
  reads: string[];
  /** Where it redirects output. Undefined for a target that is known only when it runs. */
  writes: (string | undefined)[];
  /** It has arithmetic or indirection, by which bash can run the contents of a variable. */
  evaluates: boolean;
  /** Why the line could not be parsed in full. The other fields may then be incomplete. */
  problem?: string;
}

export function parseCommandLine(source: string, root: string, userHome: string): CommandLine {
  const reader = new Reader(root, userHome);
  if (source.length > MAX_LENGTH) reader.line.problem = `it is longer than ${MAX_LENGTH} characters`;
  else reader.script(source, { depth: 0 });
  return reader.line;
}

interface Scope {
  depth: number;
  wrapper?: Command;
}

class Reader {
  readonly line: CommandLine = { commands: [], reads: [], writes: [], evaluates: false };
  /** Where relative paths start, as far as the text shows. */
  private folder: string;
  private folderIsKnown = true;

  constructor(
    private readonly root: string,
    private readonly userHome: string,
  ) {
    this.folder = root;
  }

  script(source: string, scope: Scope): void {
    try {
      this.visit(bash.parse(source), scope);
    } catch (error) {
      // A long chain such as 1+1+1+… is as deep a tree as it is long.
      if (!(error instanceof RangeError)) throw error;
      this.line.problem ??= 'it is nested too deeply';
    }
  }

  private visit(node: bash.SyntaxNode, scope: Scope): void {
    if (this.isTooDeep(scope)) return;
    const { folder, folderIsKnown } = this;
    const inner = NESTS.has(node.type) ? { ...scope, depth: scope.depth + 1 } : scope;
    bash.forEachChild(node, (child) => this.visit(child, inner));

    if (node.type === 'Script') this.line.problem ??= node.errors?.[0]?.message;
    if (node.type === 'Command') this.simpleCommand(node, scope);
    if (node.type === 'Redirect') this.redirect(node);
    if (node.type === 'For' || node.type === 'Select') {
      this.line.commands.push({ assignments: [`${node.name.value}=`], words: [], wrapper: scope.wrapper });
      for (const word of node.wordlist ?? []) this.noteRead(word.value);
    }
    this.line.evaluates ||= evaluates(node);
    if (HAS_OWN_FOLDER.has(node.type)) Object.assign(this, { folder, folderIsKnown });
  }

  private simpleCommand(node: bash.Command, scope: Scope): void {
    const assignments = node.prefix.flatMap((item) => (item.type === 'Assignment' ? [item.text] : []));
    const words = (node.name ? [node.name, ...node.args] : []).map(toWord);
    this.add({ assignments, words, wrapper: scope.wrapper }, inputOf(node), scope.depth);
  }

  private add(command: Command, input: Word | undefined, depth: number): void {
    if (this.isTooDeep({ depth })) return;
    this.line.commands.push(command);
    const inner = { depth: depth + 1, wrapper: command };
    const wrapped = unwrap(command, input);

    if (wrapped?.kind === 'command') {
      command.transparent = wrapped.transparent;
      this.add(
        { assignments: wrapped.assignments, words: wrapped.words, wrapper: command },
        input,
        inner.depth,
      );
    } else if (wrapped?.kind === 'script') {
      command.transparent = wrapped.transparent && wrapped.source.literal;
      this.script(wrapped.source.value, inner);
    } else {
      command.opaque = wrapped?.kind === 'unknown' || hasComputedName(command);
      for (const operand of fileOperands(command)) this.noteRead(operand);
      if (/^(cd|pushd|popd)$/.test(programOf(command))) this.changeFolder(command.words.slice(1).at(-1));
      for (const words of wrapped?.kind === 'actions' ? wrapped.actions : []) {
        this.add({ assignments: [], words, wrapper: command.wrapper }, undefined, inner.depth);
      }
    }
  }

  private changeFolder(target: Word | undefined): void {
    const named = target && target.value !== '-' ? this.locate(target.value) : undefined;
    this.folderIsKnown &&= named !== undefined && target?.literal === true;
    this.folder = named ?? this.root;
  }

  private redirect({ operator, target }: bash.Redirect): void {
    if (!target || NOT_A_FILE.test(target.value)) return;
    if (operator.endsWith('&') && /^(\d+-?|-)$/.test(target.value)) return;
    if (operator.includes('<')) this.noteRead(target.value);
    if (operator.includes('>')) {
      this.line.writes.push(isLiteral(target) && this.folderIsKnown ? this.locate(target.value) : undefined);
    }
  }

  private noteRead(value: string): void {
    const path = this.locate(value);
    if (path !== undefined) this.line.reads.push(path);
  }

  private locate(value: string): string | undefined {
    if (value === '' || value.length > MAX_PATH_LENGTH) return undefined;
    const path = resolve(this.folder, expandHome(value.replace(/^\$(HOME\b|\{HOME\})/, '~'), this.userHome));
    return path.length > MAX_PATH_LENGTH ? undefined : path;
  }

  private isTooDeep({ depth }: Scope): boolean {
    if (depth > MAX_NESTING) this.line.problem ??= `it is nested more than ${MAX_NESTING} deep`;
    return depth > MAX_NESTING;
  }
}

function toWord(node: bash.CommandArgument): Word {
  if (node.type === 'Assignment') return { text: node.text, value: node.text, literal: false };
  return { text: node.text, value: node.value, literal: isLiteral(node) };
}

function isLiteral({ parts = [] }: { parts?: readonly bash.WordPart[] }): boolean {
  return parts.every((part) =>
    part.type === 'DoubleQuoted' ? isLiteral(part) : /^(Literal|SingleQuoted|AnsiCQuoted)$/.test(part.type),
  );
}

/** `"$VENV/bin/python"` still shows which program it is. `$TOOL` does not. */
function hasComputedName(command: Command): boolean {
  return command.words[0]?.literal === false && !/^[\w.+-]+$/.test(programOf(command));
}

function inputOf({ redirects }: bash.Command): Word | undefined {
  const last = redirects.findLast(({ type }) => type !== 'Redirect');
  if (last?.type === 'HereString') return last.target && toWord(last.target);
  if (last?.type !== 'HereDoc') return undefined;
  const { text } = last.body;
  return { text, value: text, literal: last.delimiter?.quoted === true || !/[$`\\]/.test(text) };
}

function evaluates(node: bash.SyntaxNode): boolean {
  switch (node.type) {
    case 'ArithmeticWord':
      return !/^\d+$/.test(node.value);
    case 'ArithmeticCommandExpansion':
    case 'ArrayValue':
    case 'Slice':
    case 'Transform':
    case 'FileDescriptorVariable':
      return true;
    case 'Assignment':
      return node.index !== undefined;
    case 'ParameterExpansion':
      return node.prefix === '!' || node.index !== undefined;
    case 'TestUnary':
    case 'TestBinary':
      return /^-(v|eq|ne|lt|le|gt|ge)$/.test(node.operator);
    default:
      return false;
  }
}
