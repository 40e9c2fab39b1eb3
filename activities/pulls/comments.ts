// Which comments reach the agent, and how its answer gets back into their threads.
import { LRUCache } from 'lru-cache';
import type { Seen, Target } from '../../workflows/protocol/pulls.ts';
import { clip, oneLine } from '../../workflows/protocol/text.ts';
import type { InputOf, OutcomeOf, Work } from '../session/work.ts';
import { readResult } from '../store/transcript/results.ts';
import { defuse } from '../system/defuse.ts';
import { groupBy } from '../system/group-by.ts';
import { plainMarkdown } from '../system/markdown.ts';
import { maskSecrets } from '../system/secrets.ts';
import { onForge, type Site } from './access.ts';
import { ForgeError, type Comment, type Forge } from './forges/forge.ts';
import { isBelays, markOf, withMark } from './marks.ts';

/** The rest wait for the next round. */
const AT_ONCE = { comments: 30, characters: 100_000 };
const COMMENT_CHARACTERS = 20_000;
const EARLIER = { comments: 5, characters: 1500 };
const ANSWER_CHARACTERS = 30_000;
const STRANGER_POLLS = 60;

/** Without this, each stranger's comment would cost a request at every poll. Write access is asked for anew each time. */
const strangers = new LRUCache<string, true>({ max: 10_000 });

export async function findAsked(
  forge: Forge,
  { pollMs }: Site,
  { target, number, answered }: { target: Target; number: number; answered: string[] },
): Promise<Seen['asked']> {
  const writers = new Set<string>();
  const isWriter = async ({ author }: Comment): Promise<boolean> => {
    const key = [target.host, target.owner, target.repo, author].join('/');
    if (!author || strangers.has(key)) return false;
    if (writers.has(author) || (await forge.canWrite(author))) writers.add(author);
    else strangers.set(key, true, { ttl: pollMs * STRANGER_POLLS });
    return writers.has(author);
  };

  const comments = await forge.listComments(number);
  const asked: Comment[] = [];
  const texts: string[] = [];
  for (const comment of comments.filter((one) => isRequest(one) && !answered.includes(one.id))) {
    if (asked.length === AT_ONCE.comments || texts.join('').length > AT_ONCE.characters) break;
    if (!(await isWriter(comment))) continue;
    const inThread = comments
      .slice(0, comments.indexOf(comment))
      .filter(({ thread }) => thread && thread === comment.thread);
    const earlier: Comment[] = [];
    for (const one of inThread.slice(-EARLIER.comments))
      if (!asked.includes(one) && (await isWriter(one))) earlier.push(one);
    asked.push(comment);
    texts.push(describe(asked.length, comment, earlier));
  }
  if (asked.length === 0) return undefined;
  const how =
    asked.length > 1
      ? 'Your final answer is posted in their threads: begin the paragraph for each with its number, as in [1].'
      : 'Your final answer is posted as the reply.';
  const lead = `Address the review of the pull request\n\nPeople with write access to the repository have written this. Make the changes that they ask for, and answer their questions. ${how}`;
  return { remarks: asked.map(({ id, thread }) => ({ id, thread })), message: [lead, ...texts].join('\n\n') };
}

/** A mention in a quotation or in code asks for nothing. */
export function isRequest({ body, asksForChanges }: Pick<Comment, 'body' | 'asksForChanges'>): boolean {
  if (!body.trim() || isBelays(body)) return false;
  const own = body.replace(/^ *>.*$|```[^]*?```|`[^`\n]*`/gm, ' ');
  return asksForChanges || /(?<![\w/])@belay(?![\w/-])/i.test(own);
}

function describe(place: number, { author, body, path, line }: Comment, earlier: Comment[]): string {
  const where = path ? `, on ${oneLine(path, 300)}${line ? `:${line}` : ''}` : '';
  const before = earlier.map(
    (one) =>
      `Earlier in this thread, ${isBelays(one.body) ? 'you' : one.author}: ${oneLine(one.body, EARLIER.characters)}`,
  );
  return [`[${place}] ${author}${where}:`, clip(body.trim(), COMMENT_CHARACTERS), ...before].join('\n');
}

/** One reply in each thread. Those whose mark is there already were posted by an earlier attempt. */
export function postAnswers(work: Work, input: InputOf<'postAnswers'>): OutcomeOf<'postAnswers'> {
  const { target, number, remarks, answer } = input;
  return onForge(work, target, async (forge) => {
    const whole = answer.stored ? (await readResult(work.store, answer.stored)).text : answer.text;
    const posted = await forge.listComments(number);
    for (const [thread, group] of groupBy(remarks, (remark) => remark.thread)) {
      const mark = markOf(input.mark, group.map(({ id }) => id).join());
      if (posted.some(({ body }) => body.includes(mark))) continue;
      const text = answerTo(
        whole,
        group.map((remark) => remarks.indexOf(remark) + 1),
      );
      const safe = defuse(plainMarkdown(clip(maskSecrets(text, work.secrets()), ANSWER_CHARACTERS)));
      const body = withMark(`**Belay:**\n\n${safe}`, mark);
      await forge.postComment(number, body, thread).catch((error: unknown) => {
        // The thread may have been deleted.
        if (thread && error instanceof ForgeError && error.kind === 'refused')
          return forge.postComment(number, body);
        throw error;
      });
    }
    return { kind: 'posted' as const };
  });
}

/** The paragraphs with these numbers or, if one is missing, all of the answer. */
export function answerTo(answer: string, places: number[]): string {
  const [, ...parts] = answer.split(/^[ *#-]{0,6}\[(\d{1,2})\][*:. ]{0,4}/m);
  const texts = places.map((place) =>
    parts
      .filter((_, at) => at % 2 === 1 && Number(parts[at - 1]) === place)
      .join('\n')
      .trim(),
  );
  return texts.every(Boolean) ? texts.join('\n\n') : answer.trim();
}
