import { join } from 'node:path';
import { connect } from '../../src/index.ts';

/**
 * Stand-ins for the library's client and sessions, which connect when first used. `release` is the folder of another
 * build, whose library is used until `upgrade`.
 */
export function lazyClient(env, release = undefined) {
  let connecting;
  const library = async () => (release ? import(join(release, 'dist/index.js')) : { connect });
  const connected = () => (connecting ??= library().then(({ connect }) => connect({ env })));
  const close = async () => (await connecting)?.close();

  function session(id) {
    let found, foundWith;
    async function get() {
      const client = await connected();
      if (foundWith !== client) [found, foundWith] = [await client.session(id), client];
      return found;
    }
    async function* events(options) {
      yield* (await get()).events(options);
    }
    return standIn(get, { id, events });
  }

  return {
    client: standIn(connected),
    session,
    isConnected: () => connecting !== undefined,
    close,
    async upgrade() {
      await close();
      connecting = release = undefined;
    },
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
