// Gitea's comments and reviews. It has no ids for threads, so a thread is `LINE:PATH`, with a negative line on the old side.
import * as z from 'zod';
import { MAX_ITEMS, type Comment } from '../forge.ts';
import { Identified, tooManyItems, User, type Client } from './client.ts';

/** Stands in for every deleted account. */
const GHOST_ID = -1;

const Post = Identified.extend({ user: User.nullable(), body: z.string() });
type Post = z.infer<typeof Post>;
const Review = Post.extend({
  state: z.string(),
  dismissed: z.boolean(),
  comments_count: z.number(),
  html_url: z.string(),
});
type Review = z.infer<typeof Review>;
const LineComment = Post.extend({ path: z.string(), position: z.number(), original_position: z.number() });

/** Times are in whole seconds, but all comments are numbered in one sequence, so that gives the order. */
type Timeline = [order: number, comment: Comment][];

export async function listComments(client: Client, number: number): Promise<Comment[]> {
  const timeline: Timeline = [];
  for await (const post of client.list(`${client.repoUrl}/issues/${number}/comments`, Post))
    timeline.push([post.id, toComment('comment', post, false)]);

  const reviews: Review[] = [];
  for await (const review of client.list(`${client.repoUrl}/pulls/${number}/reviews`, Review))
    if (review.state !== 'PENDING') reviews.push(review);
  for (const review of reviews) {
    timeline.push(...(await readReview(client, number, review, isAskingForChanges(review, reviews))));
    if (timeline.length > MAX_ITEMS) throw tooManyItems();
  }
  return timeline.sort(([a], [b]) => a - b).map(([, comment]) => comment);
}

function isAskingForChanges({ id, user, state, dismissed }: Review, reviews: Review[]): boolean {
  if (state !== 'REQUEST_CHANGES' || dismissed) return false;
  return !reviews.some((later) => later.id > id && later.user?.id === user?.id && later.state === 'APPROVED');
}

/** The review's own text, and its comments on lines. */
async function readReview(
  client: Client,
  number: number,
  review: Review,
  asksForChanges: boolean,
): Promise<Timeline> {
  const url = `${client.repoUrl}/pulls/${number}/reviews/${review.id}/comments`;
  const onLines = review.comments_count ? await client.request(url, z.array(LineComment)) : [];
  const timeline: Timeline = [];
  if (review.body) {
    // Reviews are numbered apart, but each links to its place among the comments.
    const place = Number(/#issuecomment-(\d+)$/.exec(review.html_url)?.[1] ?? Number.MAX_SAFE_INTEGER);
    const order = Math.min(place, ...onLines.map(({ id }) => id));
    timeline.push([order, toComment('review', review, asksForChanges)]);
  }
  for (const post of onLines) {
    const { id, user, path, position, original_position } = post;
    // Other people's replies are filed under the review too.
    const comment = toComment('comment', post, asksForChanges && user?.id === review.user?.id);
    const thread = `${position || -original_position}:${path}`;
    timeline.push([id, { ...comment, thread, path, line: position || original_position || undefined }]);
  }
  return timeline;
}

function toComment(kind: 'comment' | 'review', { id, user, body }: Post, asksForChanges: boolean): Comment {
  const author = user && user.id !== GHOST_ID ? user.login : '';
  return { id: `${kind}-${id}`, author, body, asksForChanges };
}

export async function postComment(
  client: Client,
  number: number,
  body: string,
  thread?: string,
): Promise<void> {
  if (thread === undefined) {
    await client.request(`${client.repoUrl}/issues/${number}/comments`, Post, {
      method: 'POST',
      body: { body },
    });
    return;
  }
  const line = parseInt(thread);
  const path = thread.slice(thread.indexOf(':') + 1);
  const position = line < 0 ? { old_position: -line } : { new_position: line };
  const review = { event: 'COMMENT', comments: [{ path, body, ...position }] };
  await client.request(`${client.repoUrl}/pulls/${number}/reviews`, Post, { method: 'POST', body: review });
}
