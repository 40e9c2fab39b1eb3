import type { Meter } from '../meter.ts';
import type { Draft } from '../reply.ts';
import type { ModelRequest } from '../types.ts';

/** How one API's replies are read. */
export interface Api<Event = never> {
  /** The most tools that its servers usually take. */
  maxTools?: number;
  /** Builds the reply, or gives undefined if the events end before it does. They include no pings and no errors. */
  read(events: AsyncIterable<Event>, meter: Meter, request: ModelRequest): Promise<Draft | undefined>;
}
