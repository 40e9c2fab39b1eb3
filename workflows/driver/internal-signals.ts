import * as z from 'zod';
import { applyNews } from '../children/children.ts';
import { applyDirective } from '../children/parent.ts';
import type { Directive, News } from '../protocol/children.ts';
import { KEY_ARRIVED_SIGNAL, WAITING_FOR_KEY } from '../protocol/faults.ts';
import { HAND_OVER_SIGNAL, handOverIn } from '../protocol/version.ts';
import type { Control } from '../state/control.ts';

// Anyone can send these too, and a handler that threw would wedge the workflow. So all that they read is checked.

const grants = z.array(z.string());
const news = z.looseObject({
  id: z.string(),
  revision: z.number(),
  state: z.string(),
  requests: z.array(
    z.looseObject({
      id: z.string(),
      summary: z.string(),
      detail: z.string(),
      reason: z.string().optional(),
      options: z.array(z.string()).optional(),
    }),
  ),
  shared: z.looseObject({ usd: z.number(), tokens: z.number(), steps: z.number() }),
  activeMs: z.number(),
  grants,
  result: z.looseObject({ text: z.string() }).optional(),
});
const directive = z.looseObject({
  shared: z.looseObject({}),
  grants,
  pieces: z.array(z.number()).optional(),
});

/** Takes in a signal from a parent, a child or a worker. Returns why it was refused, if it was. */
export function receiveInternal(control: Control, name: string, payload: unknown): string | undefined {
  // This run is of the newest version already.
  if (name === HAND_OVER_SIGNAL && handOverIn(payload)) return undefined;
  if (name === 'news' && news.safeParse(payload).success) applyNews(control, payload as News);
  else if (name === 'directive' && directive.safeParse(payload).success)
    applyDirective(control, payload as Directive);
  else if (name !== KEY_ARRIVED_SIGNAL) return 'it is not one that Belay knows';
  else if (control.backoff?.reason === WAITING_FOR_KEY) delete control.backoff;
  else if (control.following?.setbacks) control.following.nextAt = 0;
  return undefined;
}
