export { memory } from './session/memory.ts';
export { session } from './session/loop.ts';
export { notification } from './reports/notify.ts';
export { campaign } from './campaign/loop.ts';
