import * as campaigns from './campaign/loop.ts';
import { routed } from './released/route.ts';
import * as notifications from './reports/notify.ts';
import * as sessions from './session/loop.ts';
import * as memories from './session/memory.ts';

export const session = routed('session', sessions.session);
export const campaign = routed('campaign', campaigns.campaign);
export const memory = routed('memory', memories.memory);
export const notification = routed('notification', notifications.notification);
