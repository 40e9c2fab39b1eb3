import { LRUCache } from 'lru-cache';
import { mayRead } from '../../permissions/decide.ts';
import { policyOf } from '../../site/policy.ts';
import { maskSecrets } from '../../support/secrets.ts';
import type { Told } from '../../transcript/chain.ts';
import type { Work } from '../../work/work.ts';
import { type Problem, folderStamp, listSkills } from './catalog.ts';
import { type Cues, route } from './route.ts';
import { type Skill, describeSkill } from './skill.ts';

/** Skills past this much of the prompt are listed by name alone. */
const LISTED_CHARACTERS = 24_000;
/** How much of the loaded skills a compaction carries over. The others are named. */
const CARRIED_CHARACTERS = 30_000;

const lately = new LRUCache<string, { stamp: string; skills: Skill[] }>({ max: 200, ttl: 5000 });

type SkillsTold = Told['skills'];

interface Briefing {
  notes: string[];
  told: SkillsTold;
}

/** The skills that this session may use. They come from the user's checkout, so a new one serves at once. */
export async function skillsOf(work: Work): Promise<{ skills: Skill[]; problems: Problem[] }> {
  const { workspace, userHome, role } = work.spec;
  if (role?.tools && !role.tools.includes('skill')) return { skills: [], problems: [] };
  const [catalog, policy] = await Promise.all([
    listSkills(workspace.repo.root, userHome),
    policyOf(work, 'auto'),
  ]);
  const closed = catalog.skills.filter(({ file }) => !mayRead(file, policy));
  return {
    // A subagent's task is a model's words, and not a person's.
    skills: catalog.skills.filter((skill) => !closed.includes(skill) && !(role && skill.manual)),
    problems: [
      ...catalog.problems,
      ...closed.map(({ file }) => ({ path: file, reason: 'the permission rules do not let it be read.' })),
    ],
  };
}

/** The section of the system prompt. */
export function skillsSection(skills: Skill[]): string | undefined {
  const list = listed(skills);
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
  const routed = load(work, skills, cues, { known: namesOf(skills), loaded: namesOf(loaded) });
  return { notes: [...carryOver(work, loaded), ...routed.notes], told: routed.told };
}

/** Between steps: the skills that have been written since, and those that `cues` call for. */
export async function catchUpOnSkills(work: Work, cues: Cues, told: SkillsTold): Promise<Briefing> {
  const skills = await recentSkills(work, cues.messages.length > 0);
  const added = skills.filter(({ name }) => !told.known.includes(name));
  const news = listed(added);
  const routed = load(work, skills, cues, { ...told, known: [...told.known, ...namesOf(added)] });
  return { notes: [...(news ? [`There are new skills:\n${news}`] : []), ...routed.notes], told: routed.told };
}

export function withLoaded(told: SkillsTold, names: string[]): SkillsTold {
  return { ...told, loaded: [...told.loaded.filter((name) => !names.includes(name)), ...new Set(names)] };
}

/** Reading every skill would be a good part of a quick step, so between steps only the folders are looked at. */
async function recentSkills(work: Work, afresh: boolean): Promise<Skill[]> {
  const stamp = folderStamp([work.spec.workspace.repo.root, work.spec.userHome]);
  const recent = lately.get(work.session.uuid);
  if (!afresh && recent?.stamp === stamp) return recent.skills;
  const { skills } = await skillsOf(work);
  lately.set(work.session.uuid, { stamp, skills });
  return skills;
}

function load(work: Work, skills: Skill[], cues: Cues, told: SkillsTold): Briefing {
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

function listed(skills: Skill[]): string {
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
