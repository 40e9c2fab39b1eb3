// What the tool and the host say to each other. Paths are relative to the workspace, which the two may see at
// different places. Offsets count the UTF-16 units of a file's text, without its BOM.

/** How to run one language server. */
export interface Server {
  name: string;
  command: string;
  args: string[];
  /** The protocol's language id for each extension that it serves. */
  languages: Record<string, string>;
  /** A regular expression for the names of files after whose change it starts afresh, such as manifests. */
  projectFiles?: string;
  initializationOptions?: unknown;
  /** Set for a server that needs more than the protocol says. */
  dialect?: 'tsserver' | 'pyright' | 'rust-analyzer';
}

export interface Spot {
  path: string;
  offset: number;
}

/** `line` counts from 1. */
export interface Place {
  path: string;
  line: number;
  text: string;
}

/** `offsets` are those on the line at which the very name stands, and not an alias. */
export interface Reference extends Place {
  offsets: number[];
}

/** Places in a file that are one symbol to the reader, though not to the server. */
export interface Joint {
  path: string;
  offsets: number[];
}

export interface OutlineEntry {
  name: string;
  kind: string;
  depth: number;
  line: number;
  lastLine: number;
}

export interface Edit {
  start: number;
  end: number;
  text: string;
}

export interface Refactoring {
  /** `hash` is that of the text to which the edits apply. */
  files: { path: string; hash: string; edits: Edit[] }[];
  /** Of files or folders, after the edits. */
  moves: { from: string; to: string }[];
}

/**
 * `related` are the files that may be concerned. A server knows only the projects of the files that it has been shown,
 * and in a repository with no project file only what those import.
 */
export interface Questions {
  definition: (question: Spot) => Place[];
  references: (question: Spot & { name: string; related: string[]; joints: Joint[] }) => Reference[];
  outline: (question: { path: string }) => OutlineEntry[];
  /** With `before`, the files' earlier texts, only new errors. It checks as many files as it has time for. */
  diagnostics: (question: { paths: string[]; before?: Record<string, string> }) => {
    errors: Place[];
    checked: number;
  };
  rename: (question: Spot & { name: string; to: string; related: string[] }) => Refactoring;
  move: (question: { from: string; to: string; related: string[] }) => Refactoring;
}

export type Action = keyof Questions;
export type QuestionOf<Name extends Action> = Parameters<Questions[Name]>[0];
export type AnswerOf<Name extends Action> = ReturnType<Questions[Name]>;

export interface Question<Name extends Action = Action> {
  action: Name;
  input: QuestionOf<Name>;
  timeoutMs: number;
}

export type Answer<Name extends Action = Action> =
  | { kind: 'answer'; value: AnswerOf<Name> }
  | { kind: 'slow' }
  /** The server is well, and cannot do this. */
  | { kind: 'refused'; reason: string }
  /** It could not start, or has died. The next question starts it again. */
  | { kind: 'down'; reason: string };
