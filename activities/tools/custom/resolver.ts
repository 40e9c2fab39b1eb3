// A module hook. A tool module can import Belay and zod even where neither is installed, as in a Python project.
import type { ResolveHook } from 'node:module';

const PROVIDED_PACKAGES = /^(belay-agent|zod)(\/|$)/;

export const resolve: ResolveHook = async (specifier, context, next) => {
  try {
    return await next(specifier, context);
  } catch (error) {
    if (!PROVIDED_PACKAGES.test(specifier)) throw error;
    return next(specifier, { ...context, parentURL: import.meta.url });
  }
};
