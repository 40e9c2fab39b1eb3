// Node resolves, reads and compiles each file of a library at every start, so those that most processes load are bundled.
import { readFile, readdir } from 'node:fs/promises';
import { isBuiltin } from 'node:module';
import { relative } from 'node:path';

/**
 * None of these has native code, reads files of its own, or shares classes with a library that stays outside.
 * `import()` of a CommonJS one gives only `default`. Write `import * as z`, since `import { z }` takes all of zod along.
 */
const BUNDLED = [
  '@anthropic-ai/sdk',
  '@octokit/core',
  '@octokit/plugin-paginate-rest',
  'commander',
  'diff',
  'fast-xml-parser',
  'lru-cache',
  'minisearch',
  'picomatch',
  'tap-parser',
  'unbash',
  'undici',
  'zod',
];

/** A user's tool gets the installed zod, so its host uses that one too. */
const TOOL_HOST = 'activities/tools/custom/host.ts';

const LICENCE = /^(?!node_modules\/)(.*\/)?licen[cs]e[^/]*$/i;

/** An esbuild plugin that leaves all other libraries in node_modules. */
export const bundleLibraries = {
  name: 'libraries',
  setup(build) {
    build.onResolve({ filter: /^[^./]/ }, ({ path, importer, kind }) => {
      if (kind === 'entry-point' || isBuiltin(path) || isInLibrary(importer)) return undefined;
      return BUNDLED.includes(path) && !importer.endsWith(TOOL_HOST) ? undefined : { external: true };
    });
  },
};

/** The checkout itself may lie in a node_modules folder, during an install from git. */
function isInLibrary(file) {
  return relative('.', file).includes('node_modules/');
}

/** The licences of the libraries that went into a build, from its metafile. */
export async function licencesOf({ inputs }) {
  const folders = Object.keys(inputs).flatMap(
    (file) => /.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? [],
  );
  const notices = [...new Set(folders)].sort().map(async (folder) => {
    const { name, version, license, author } = JSON.parse(await readFile(`${folder}/package.json`, 'utf8'));
    const files = (await readdir(folder, { recursive: true })).filter((path) => LICENCE.test(path)).sort();
    const texts = await Promise.all(files.map((path) => readFile(`${folder}/${path}`, 'utf8')));
    return `# ${name} ${version}\n\n${texts.join('\n') || `${license}, by ${author?.name ?? author}\n`}`;
  });
  return (await Promise.all(notices)).join('\n');
}
