export { memory } from './memory.ts';
export { session } from './session/loop.ts';
export { notification } from './control/notify.ts';
export { campaign } from './campaign/loop.ts';
