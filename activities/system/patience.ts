/** Whether `work` succeeds within `ms`. It goes on either way. */
export function succeedsWithin(work: Promise<unknown>, ms: number): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, ms, false);
    const settle = (hasSucceeded: boolean) => (): void => (clearTimeout(timer), resolve(hasSucceeded));
    work.then(settle(true), settle(false));
  });
}
