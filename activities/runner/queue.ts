/** Lets its callers through one at a time, in the order in which they came. */
export class Queue {
  private last: Promise<unknown> = Promise.resolve();

  /** Waits for the caller's turn, or until `signal` aborts. Returns the way to end the turn. */
  async enter(signal: AbortSignal): Promise<() => void> {
    const ahead = this.last;
    let leave = () => {};
    const left = new Promise<void>((resolve) => (leave = resolve));
    this.last = ahead.then(() => left);
    await new Promise((resolve) => {
      void ahead.then(resolve);
      signal.addEventListener('abort', resolve);
      if (signal.aborted) resolve(undefined);
    });
    return leave;
  }
}
