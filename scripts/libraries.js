// What the source imports from `devDependencies` is bundled. Users then install only the part of it that Belay uses, and
// Node has fewer files to read at each start. `dependencies` is for a library that has native code or files of its own,
// whose types reach a user's program, whose data should be as new as the install, or that `checkLazyImports` names.
import { existsSync } from 'node:fs';
import { readFile, readdir } from 'node:fs/promises';
import { isBuiltin } from 'node:module';

const { dependencies } = JSON.parse(await readFile('package.json', 'utf8'));

/** Most processes load these. Write `import * as z`, since `import { z }` takes all of zod along. */
const BUNDLED_TOO = ['@anthropic-ai/sandbox-runtime/dist/sandbox/parent-proxy.js', 'picomatch', 'zod'];

/** Ink and its WebSocket client look for these, and do without. */
const OPTIONAL = ['react-devtools-core', 'bufferutil', 'utf-8-validate'];

const OUTSIDE = [...Object.keys(dependencies), ...OPTIONAL];

/** A user's tool gets the installed zod, so its host uses that one too. */
const TOOL_HOST = 'activities/tools/custom/host.ts';

const LICENCE = /^(?!node_modules\/)(.*\/)?(licen[cs]e|notice)[^/]*$/i;

/** An esbuild plugin that leaves `dependencies` in node_modules. */
export const bundleLibraries = {
  name: 'libraries',
  setup(build) {
    build.onResolve({ filter: /^[^./]/ }, ({ path, importer, kind }) => {
      if (kind === 'entry-point' || isBuiltin(path)) return undefined;
      const isAmong = (names) => names.some((name) => `${path}/`.startsWith(`${name}/`));
      const isOutside = isAmong(OUTSIDE) && !isAmong(BUNDLED_TOO) && !hasOwnCopy(importer, path);
      return isOutside || importer.endsWith(TOOL_HOST) ? { external: true } : undefined;
    });
  },
};

/** A library that needs another version of one of `dependencies` is bundled with that version. */
function hasOwnCopy(importer, path) {
  const [name] = /^(@[^/]+\/)?[^/]+/.exec(path);
  const folder = packageOf(importer);
  return folder !== undefined && existsSync(`${folder}/node_modules/${name}`);
}

function packageOf(file) {
  return /.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0];
}

/** In a bundle, `import()` of a CommonJS library gives only `default`. Belay's own code knows that, but a library does not. */
export function checkLazyImports({ inputs }) {
  for (const [file, { imports }] of Object.entries(inputs)) {
    const lazy = imports.find(
      ({ kind, path }) => kind === 'dynamic-import' && inputs[path]?.format === 'cjs',
    );
    if (lazy && file.startsWith('node_modules/'))
      throw new Error(`${file} loads ${lazy.path} with import(), so that belongs in "dependencies".`);
  }
}

/** The licences of the libraries that went into a build, from its metafile. */
export async function licencesOf({ inputs }) {
  const folders = Object.keys(inputs).flatMap((file) => packageOf(file) ?? []);
  const notices = [...new Set(folders)].sort().map(async (folder) => {
    const { name, version, license, author } = JSON.parse(await readFile(`${folder}/package.json`, 'utf8'));
    const files = (await readdir(folder, { recursive: true })).filter((path) => LICENCE.test(path)).sort();
    const texts = await Promise.all(files.map((path) => readFile(`${folder}/${path}`, 'utf8')));
    return `# ${name} ${version}\n\n${texts.join('\n') || `${license}, by ${author?.name ?? author}\n`}`;
  });
  return (await Promise.all(notices)).join('\n');
}
