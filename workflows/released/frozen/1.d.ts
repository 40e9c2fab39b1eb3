import type { Release } from '../releases.ts';

declare const release: Release;
export default release;
