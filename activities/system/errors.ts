/** A failure whose message is written for a person: what happened, and what to do next. */
export class BelayError extends Error {
  override name = 'BelayError';
}

/** Wrong usage or configuration. Nothing was started, and trying again unchanged will not help. */
export class UsageError extends BelayError {
  override name = 'UsageError';
}

/** A usage error that names flags or commands. `plain` says the same for a view that has none, such as the web app. */
export class FlagError extends UsageError {
  constructor(
    message: string,
    readonly plain: string,
  ) {
    super(message);
  }
}

export function messageOf(error: unknown): string {
  return hasField(error, 'message') ? String(error.message) : String(error);
}

export function plainMessageOf(error: unknown): string {
  return error instanceof FlagError ? error.plain : messageOf(error);
}

/** Whether `error` is a system error with one of these codes, such as `ENOENT`. */
export function hasCode(error: unknown, ...codes: string[]): boolean {
  return hasField(error, 'code') && codes.includes(String(error.code));
}

/** The value of `attempt`, or undefined when the path that it needs does not exist. */
export async function ifExists<T>(attempt: Promise<T>): Promise<T | undefined> {
  try {
    return await attempt;
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR')) return undefined;
    throw error;
  }
}

/** An error as it crosses to another process. */
export function describeError(error: unknown): { name: string; message: string } {
  if (hasCode(error, 'ENOSPC', 'EDQUOT')) {
    const message = `The disk is full (${messageOf(error)}). Free some space, then try again.`;
    return { name: 'BelayError', message };
  }
  const kind = [UsageError, BelayError].find((type) => error instanceof type) ?? Error;
  return { name: new kind().name, message: messageOf(error) };
}

export function reviveError({ name, message }: { name: string; message: string }): Error {
  if (name === 'UsageError') return new UsageError(message);
  return name === 'BelayError' ? new BelayError(message) : new Error(message);
}

function hasField<K extends string>(value: unknown, field: K): value is Record<K, unknown> {
  return typeof value === 'object' && value !== null && field in value;
}
