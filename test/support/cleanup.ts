const deferred = [];

// Under jest, importing this module is enough to have a test file cleaned up after. A script calls `cleanUp`.
globalThis.afterAll?.(cleanUp);

export function defer(undo) {
  deferred.push(undo);
}

/** Last made, first undone: an engine can only be found and stopped while its home is there. */
export async function cleanUp() {
  for (const undo of deferred.splice(0).reverse()) await undo();
}
