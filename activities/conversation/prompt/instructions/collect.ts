import { basename, dirname, join, resolve } from 'node:path';
import { clip } from '../../../../workflows/protocol/text.ts';
import { expandHome } from '../../../permissions/paths.ts';
import type { Instructions } from '../../../session/spec.ts';
import type { GivenInstructions } from '../../../store/transcript/chain.ts';
import { MARKDOWN, type InstructionFiles, type Opened, type TextFile } from './files.ts';
import { hasOnlyImports, importsIn, isClearlyAPath } from './imports.ts';
import { readRules } from './rules.ts';

const FILE_CHARACTERS = 100_000;
/** These two hold for a whole conversation. */
const TOTAL_CHARACTERS = 200_000;
const MAX_FILES = 500;
const MAX_HOPS = 5;
const MAX_MENTIONS = 200;
const MAX_WARNINGS = 20;

/** Gathers instruction files with their imports, each file once and all within the limits. */
export class Collector {
  private readonly sections: string[] = [];
  private readonly warnings = new Set<string>();
  private readonly names: Set<string>;
  private characters: number;

  /** `given` is what the conversation holds already. */
  constructor(
    private readonly files: InstructionFiles,
    given: GivenInstructions = { files: [], characters: 0 },
  ) {
    this.names = new Set(given.files);
    this.characters = given.characters;
  }

  get result(): Instructions {
    const warnings = [...this.warnings];
    const more = warnings.splice(MAX_WARNINGS).length;
    if (more > 0) warnings.push(`There are ${more} more such warnings.`);
    return {
      sections: this.sections,
      warnings,
      given: { files: [...this.names], characters: this.characters },
    };
  }

  /** `folder` is relative to the top of the repository. Returns whether it has any instructions. */
  async addFolder(folder: string): Promise<boolean> {
    const open = (name: string): Promise<Opened> =>
      this.files.open(join(this.files.policy.root, folder, name), { anyCase: true, checkout: true });
    const [agents, claude, ...others] = await Promise.all(
      ['AGENTS.md', 'CLAUDE.md', '.claude/CLAUDE.md', 'CLAUDE.local.md'].map(open),
    );
    // Beside an AGENTS.md, a CLAUDE.md is another version of it, unless it builds on that by an import.
    const isVersion =
      hasText(agents) &&
      !(hasText(claude) && importsIn(clip(claude.text, FILE_CHARACTERS)).some(isAgentsFile));
    const found = [agents, isVersion ? undefined : claude, ...others].filter((file) => file !== undefined);
    for (const file of found) await this.add(file, folder ? `${folder}/` : 'this repository');
    return found.length > 0;
  }

  /** Adds the rules that hold everywhere. */
  async addGeneralRules(): Promise<void> {
    for (const { file, covers } of await readRules(this.files)) {
      if (!covers) await this.add(file, 'this repository');
    }
  }

  /** Adds the rules that cover one of `paths`, or that `names` lists. */
  async addRulesFor(paths: string[], names: string[]): Promise<void> {
    if (paths.length + names.length === 0) return;
    for (const { file, covers } of await readRules(this.files)) {
      if (covers && (paths.some(covers) || names.includes(file.name)))
        await this.add(file, 'some of the files that you have worked on');
    }
  }

  /** `importers` are the names of the files that led here, the outermost first. */
  async add(file: NonNullable<Opened>, scope: string, importers: string[] = []): Promise<void> {
    const { name } = file;
    if ('problem' in file) return this.warn(name, file.problem, importers);
    if (importers.includes(name)) return this.warn(name, 'the imports go in a circle', importers);
    if (this.names.has(name) || !file.text) return;
    if (importers.length > MAX_HOPS) return this.warn(name, `imports go ${MAX_HOPS} deep at most`, importers);
    if (this.names.size >= MAX_FILES) return this.warn(name, `the limit is ${MAX_FILES} files`, importers);

    this.names.add(name);
    const text = clip(file.text, FILE_CHARACTERS);
    if (this.characters + text.length > TOTAL_CHARACTERS) {
      return this.warn(name, `all instructions together may have ${TOTAL_CHARACTERS} characters`, importers);
    }
    if (text !== file.text) {
      this.warnings.add(
        `${name} has ${file.text.length} characters, and only the first ${FILE_CHARACTERS} are in the prompt. The rest can be read from the file.`,
      );
    }
    this.characters += text.length;
    const mentions = importsIn(text);
    if (mentions.splice(MAX_MENTIONS).some(isClearlyAPath))
      this.warnings.add(`Only the first ${MAX_MENTIONS} imports of ${name} were read.`);
    if (!hasOnlyImports(text, mentions.filter(isClearlyAPath)))
      this.sections.push(`# Instructions for ${scope}, from ${name}\n${text}`);
    for (const mention of mentions) {
      const imported = await this.openImport(mention, file);
      if (imported) await this.add(imported, scope, [...importers, name]);
    }
  }

  private async openImport(mention: string, importer: TextFile): Promise<Opened> {
    const path = resolve(dirname(importer.path), expandHome(mention, this.files.policy.userHome));
    const isPath = isClearlyAPath(mention);
    // The agent can write the workspace's files, so only those of the user's checkout may import from there.
    const checkout = importer.inCheckout === true && MARKDOWN.test(path);
    const opened = await this.files.open(path, { anyCase: isPath, checkout });
    if (!opened) return isPath ? { name: `@${mention}`, problem: 'there is no such file' } : undefined;
    return 'problem' in opened ? { ...opened, name: `@${mention}` } : opened;
  }

  private warn(name: string, problem: string, importers: string[]): void {
    const importer = importers.at(-1);
    const subject = importer ? `${name}, which ${importer} imports,` : name;
    this.warnings.add(`${subject} was left out of the instructions, because ${problem}.`);
  }
}

function hasText(file: Opened): file is TextFile {
  return file !== undefined && 'text' in file && file.text !== '';
}

function isAgentsFile(path: string): boolean {
  return basename(path).toLowerCase() === 'agents.md';
}
