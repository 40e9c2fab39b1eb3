import { LRUCache } from 'lru-cache';
import { folderStamp } from '../../knowledge/skills/catalog.ts';
import { type Cues, route } from '../../knowledge/skills/route.ts';
import { type Skill, describeSkill } from '../../knowledge/skills/skill.ts';
import type { Work } from '../../session/work.ts';
import type { Briefed } from '../../store/transcript/chain.ts';
import { maskSecrets } from '../../system/secrets.ts';
import { skillsOf } from '../../tools/session/skill.ts';

/** Skills past this much of the prompt are listed by name alone. */
const LISTED_CHARACTERS = 24_000;
/** How much of the loaded skills a compaction carries over. The others are named. */
const CARRIED_CHARACTERS = 30_000;

const skillCache = new LRUCache<string, { stamp: string; skills: Skill[] }>({ max: 200, ttl: 5000 });

type SkillsBriefed = Briefed['skills'];

interface Briefing {
  notes: string[];
  told: SkillsBriefed;
}

/** The section of the system prompt. */
export function skillsSection(skills: Skill[]): string | undefined {
  const list = formatSkillList(skills);
  return list ? `# Skills\nWhen one fits the work, load it with the skill tool first.\n${list}` : undefined;
}

/** For a new chain: the skills that the one before it had loaded, and those that `cues` call for. */
export async function introduceSkills(work: Work, cues: Cues, earlier: string[]): Promise<Briefing> {
  const { skills, problems } = await skillsOf(work);
  if (work.spec.kind === 'root') {
    for (const { path, reason } of problems)
      work.log.note(`The skill ${path} was not loaded: ${reason}`, 'warning');
  }
  const loaded = earlier.flatMap((name) => skills.find((skill) => skill.name === name) ?? []);
  const routed = loadRoutedSkills(work, skills, cues, { known: namesOf(skills), loaded: namesOf(loaded) });
  return { notes: [...carryOver(work, loaded), ...routed.notes], told: routed.told };
}

/** Between steps: the skills that have been written since, and those that `cues` call for. */
export async function catchUpOnSkills(work: Work, cues: Cues, told: SkillsBriefed): Promise<Briefing> {
  const skills = await recentSkills(work, cues.messages.length > 0);
  const added = skills.filter(({ name }) => !told.known.includes(name));
  const news = formatSkillList(added);
  const routed = loadRoutedSkills(work, skills, cues, { ...told, known: [...told.known, ...namesOf(added)] });
  return { notes: [...(news ? [`There are new skills:\n${news}`] : []), ...routed.notes], told: routed.told };
}

export function withLoaded(told: SkillsBriefed, names: string[]): SkillsBriefed {
  return { ...told, loaded: [...told.loaded.filter((name) => !names.includes(name)), ...new Set(names)] };
}

/**
 * Reading every skill would slow each step, so the list is cached until a skill folder changes or a message
 * arrives.
 */
async function recentSkills(work: Work, skipCache: boolean): Promise<Skill[]> {
  const stamp = folderStamp([work.spec.workspace.repo.root, work.spec.userHome]);
  const recent = skillCache.get(work.session.uuid);
  if (!skipCache && recent?.stamp === stamp) return recent.skills;
  const { skills } = await skillsOf(work);
  skillCache.set(work.session.uuid, { stamp, skills });
  return skills;
}

function loadRoutedSkills(work: Work, skills: Skill[], cues: Cues, told: SkillsBriefed): Briefing {
  const routes = route(skills, cues, told.loaded);
  for (const { skill, why } of routes) work.log.note(`Loaded the skill ${skill.name}, because ${why}.`);
  return {
    notes: routes.map(({ skill, args }) => maskSecrets(describeSkill(skill, args), work.secrets())),
    told: withLoaded(told, namesOf(routes.map(({ skill }) => skill))),
  };
}

function carryOver(work: Work, loaded: Skill[]): string[] {
  // In a small context, skills must not take back the room that the compaction has made.
  const { settings, models } = work.spec;
  let room = Math.min(CARRIED_CHARACTERS, settings.context.compactAt / 2, models.main.window / 2);
  const cut = loaded.findLastIndex(({ body }) => (room -= body.length) < 0) + 1;
  const left = loaded.slice(0, cut).map(({ name, file }) => `${name} (${file})`);
  return [
    ...(left.length > 0
      ? [`You had loaded these skills. Read one again if you still need it: ${left.join(', ')}`]
      : []),
    ...loaded.slice(cut).map((skill) => maskSecrets(describeSkill(skill), work.secrets())),
  ];
}

function formatSkillList(skills: Skill[]): string {
  let room = LISTED_CHARACTERS;
  return skills
    .filter(({ manual }) => !manual)
    .map(({ name, description }) =>
      (room -= description.length) < 0 ? `- ${name}` : `- ${name}: ${description}`,
    )
    .join('\n');
}

function namesOf(skills: Skill[]): string[] {
  return skills.map(({ name }) => name);
}
