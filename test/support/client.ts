// A build migrates the store when it opens it. So that a test can leave a home to an older build, these stand-ins
// for the library's client and session connect only when one of their methods is called.
import { connect } from '../../src/index.ts';

export function lazyClient(env) {
  let connecting;
  const connected = () => (connecting ??= connect({ env }));

  function session(id) {
    let found;
    const get = async () => (found ??= await (await connected()).session(id));
    async function* events(options) {
      yield* (await get()).events(options);
    }
    return standIn(get, { id, events });
  }

  return {
    client: standIn(connected),
    session,
    isConnected: () => connecting !== undefined,
    close: async () => (await connecting)?.close(),
  };
}

/** Passes each method that `own` lacks on to what `get` resolves to. */
function standIn(get, own = {}) {
  // With a `then`, it would pass for a promise.
  return new Proxy(
    { ...own, then: undefined },
    {
      get: (known, name) => (name in known ? known[name] : async (...args) => (await get())[name](...args)),
    },
  );
}
