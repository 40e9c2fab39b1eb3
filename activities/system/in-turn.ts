const queues = new Map<string, Promise<unknown>>();

/** Runs `work` once this process's earlier work under `name` has ended. */
export function inTurn<T>(name: string, work: () => Promise<T>): Promise<T> {
  const turn = (queues.get(name) ?? Promise.resolve()).then(work, work);
  queues.set(name, turn);
  return turn.finally(() => queues.get(name) === turn && queues.delete(name));
}
