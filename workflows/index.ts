export { session } from './session/loop.ts';
export { notification } from './control/notify.ts';
