/**
 * What a runner can do to a workspace besides commands and file changes. Each takes and returns JSON, and
 * must be idempotent: it is run again if its runner died.
 */
export const operations = {};

export type Operations = typeof operations;
