import picomatch from 'picomatch';
import type { Skill } from './skill.ts';

/** The most skills to load automatically at once. More would crowd out the task. */
const MAX_MATCHED = 3;
/** Keywords and paths are looked for in this much of a message. What follows is pasted material. */
const SCANNED_CHARACTERS = 20_000;
/** `/name`, but not `/name/more` or `/name.txt`. */
const COMMAND = /(?<=^|\s)\/([\p{L}\p{N}_-]+(?::[\p{L}\p{N}_-]+)?)(?=[.,;:!?]*(?:\s|$))/gu;

/** What has happened that could call for a skill. */
export interface Cues {
  /** What people have said. */
  messages: string[];
  /** The files that calls have worked on, relative to the workspace. */
  files: string[];
}

export interface Route {
  skill: Skill;
  /** Completes "It was loaded because …". */
  why: string;
  args?: string;
}

/** The skills to load: those named as `/name`, even if loaded before, then new ones that match a file or a keyword. */
export function route(skills: Skill[], cues: Cues, loaded: string[]): Route[] {
  const named = cues.messages.flatMap((message) => namedIn(message, skills));
  const taken = new Set([...loaded, ...named.map(({ skill }) => skill.name)]);
  const text = cues.messages.map((message) => message.slice(0, SCANNED_CHARACTERS)).join('\n');
  const files = [...cues.files, ...pathsIn(text)];
  const matched = skills
    .filter(({ name, manual }) => !manual && !taken.has(name))
    .flatMap((skill) => {
      const why = matchFile(skill, files) ?? matchKeyword(skill, text);
      return why ? [{ skill, why }] : [];
    });
  return [...named, ...matched.slice(0, MAX_MATCHED)];
}

function namedIn(message: string, skills: Skill[]): Route[] {
  const routes = new Map<string, Route>();
  for (const { 0: command, 1: word = '', index } of message.matchAll(COMMAND)) {
    const name = word.toLowerCase();
    const skill = routes.has(name) ? undefined : skills.find((one) => one.name === name);
    if (!skill) continue;
    const args = message.slice(index + command.length).split('\n', 1)[0];
    routes.set(name, { skill, why: 'it was named', args: args?.replace(/^[.,;:!?]*/, '').trim() });
  }
  return [...routes.values()];
}

function matchFile({ globs }: Skill, files: string[]): string | undefined {
  // As in .gitignore, a glob with no slash matches at any depth.
  const tests = globs.map((glob) => picomatch(glob.includes('/') ? glob : `**/${glob}`, { dot: true }));
  const file = files.find((path) => tests.some((matches) => matches(path)));
  return file && `it covers ${file}`;
}

function matchKeyword({ keywords }: Skill, text: string): string | undefined {
  const keyword = keywords.find((word) => {
    const literal = word.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&').replace(/\s+/g, '\\s+');
    return new RegExp(`(?<![\\p{L}\\p{N}])${literal}(?![\\p{L}\\p{N}])`, 'iu').test(text);
  });
  return keyword && `the message says "${keyword}"`;
}

function pathsIn(text: string): string[] {
  const words = text.split(/[\s`"'(),;:!?]+/).filter((word) => word.length < 500);
  return words.map((word) => word.replace(/^@?(\.\/)?|\.$/g, '')).filter((word) => /[./]/.test(word));
}
