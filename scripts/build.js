// Builds dist/: one file for each program, and the workflow bundle. Types are emitted by `tsc`.
import { createHash } from 'node:crypto';
import { cp, mkdir, readFile, readdir, rm, writeFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { DefaultLogger, bundleWorkflowCode } from '@temporalio/worker';
import { build } from 'esbuild';
import { bundleLibraries, checkLazyImports, licencesOf } from './libraries.js';

const programs = {
  index: 'src/index.ts',
  'embedded-worker': 'src/worker/index.ts',
  testing: 'src/testing/index.ts',
  belay: 'src/cli/main.ts',
  'demo-files': 'src/demo/index.ts',
  supervisor: 'src/engine/supervisor-main.ts',
  worker: 'src/worker/main.ts',
  markdown: 'activities/tools/fetch/markdown-main.ts',
  'mcp-tether': 'activities/tools/mcp/tether.ts',
  'tool-host': 'activities/tools/custom/host.ts',
  'tool-resolver': 'activities/tools/custom/resolver.ts',
};

/** These start for every session. Sharing code with the rest would cut them into dozens of files, each a delay. */
const sessionPrograms = [
  { runner: 'activities/runner/main.ts' },
  { executor: 'activities/runner/sandbox/executor.ts' },
];

/** For the libraries that are CommonJS. */
const WITH_REQUIRE = {
  js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
};

async function buildPrograms() {
  const inputs = Object.assign({}, ...(await Promise.all([programs, ...sessionPrograms].map(bundle))));
  checkLazyImports({ inputs });
  await writeFile('dist/libraries.LICENSE', await licencesOf({ inputs }));
}

/** Returns the files that went into it. */
async function bundle(entryPoints) {
  const { metafile } = await build({
    entryPoints,
    outdir: 'dist',
    bundle: true,
    splitting: true,
    plugins: [bundleLibraries],
    banner: WITH_REQUIRE,
    // Anthropic's client sends the name of its class to the API.
    keepNames: true,
    metafile: true,
    platform: 'node',
    // Only an ES module can be cut down to the part that is used.
    mainFields: ['module', 'main'],
    format: 'esm',
    target: 'node20',
    logLevel: 'warning',
  });
  return metafile.inputs;
}

/** These run inside the user's own test commands, from a copy, so each is one file that needs nothing else. */
async function buildRecorders() {
  await build({
    entryPoints: {
      'record-node': 'activities/proof/recorders/node.ts',
      'record-native': 'activities/proof/recorders/native.ts',
    },
    outdir: 'dist',
    outExtension: { '.js': '.cjs' },
    bundle: true,
    platform: 'node',
    format: 'cjs',
    // The project may use a much older Node than Belay does.
    target: 'node12',
    logLevel: 'warning',
  });
}

/** These run in the sandbox, where Belay's libraries cannot be read, so each is one file too. */
async function buildLanguageServers() {
  await build({
    entryPoints: { 'lsp-host': 'activities/tools/lsp/host/main.ts' },
    outdir: 'dist',
    outExtension: { '.js': '.mjs' },
    bundle: true,
    platform: 'node',
    format: 'esm',
    target: 'node20',
    banner: WITH_REQUIRE,
    logLevel: 'warning',
  });
  const server = 'typescript-language-server';
  await cp(`node_modules/${server}/lib/cli.mjs`, `dist/${server}.mjs`);
  await cp(`node_modules/${server}/LICENSE`, `dist/${server}.LICENSE`);
}

/** The page of `belay ui`. Its libraries are bundled, since it may load nothing from other sites. */
async function buildPage() {
  await cp('src/web/static', 'dist', { recursive: true });
  const { metafile } = await build({
    entryPoints: [
      { in: 'src/web/page/main.tsx', out: 'page' },
      { in: 'src/web/page/styles/index.css', out: 'page' },
    ],
    outdir: 'dist',
    bundle: true,
    minify: true,
    // Libraries that are written for React run on Preact.
    alias: { react: 'preact/compat', 'react-dom': 'preact/compat' },
    format: 'esm',
    target: 'es2022',
    metafile: true,
    logLevel: 'warning',
  });
  await writeFile('dist/page.LICENSE', await licencesOf(metafile));
}

async function buildWorkflows() {
  const { code } = await bundleWorkflowCode({
    workflowsPath: resolve('workflows/index.ts'),
    payloadConverterPath: resolve('workflows/driver/payloads.ts'),
    // Loaded once for all workflows, and frozen. Schemas cannot be: zod completes each on its first use.
    preloadModules: ['zod', resolve('workflows/driver/short-stacks.ts')],
    webpackConfigHook(config) {
      // The default target turns every object spread into a slow helper.
      config.module.rules.find(({ use }) => use.options?.jsc).use.options.jsc.target = 'es2022';
      // Stacks need the map's positions. Its copy of the sources would only be parsed at each start of a worker.
      config.devtool = 'inline-nosources-source-map';
      // A fifth of the bundle. zod imports its English messages directly.
      config.resolve.alias[resolve('node_modules/zod/v4/locales/index.js')] = false;
      return config;
    },
    logger: new DefaultLogger('WARN'),
  });
  await writeFile('dist/workflows.cjs', code);
}

/** By this stamp a command tells whether the running engine is of an older build. */
async function stamp() {
  const hash = createHash('sha256');
  for (const name of (await readdir('dist')).sort()) hash.update(await readFile(`dist/${name}`));
  await writeFile('dist/build.json', JSON.stringify({ digest: hash.digest('hex'), builtAt: Date.now() }));
}

await rm('dist', { recursive: true, force: true });
await mkdir('dist');
await buildPrograms();
await buildRecorders();
await buildLanguageServers();
await buildPage();
await buildWorkflows();
await stamp();
