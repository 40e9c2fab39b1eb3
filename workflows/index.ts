export { session } from './session/loop.ts';
