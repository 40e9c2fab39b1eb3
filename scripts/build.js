// Builds dist/: one file for each program, and the workflow bundle. Types are emitted by `tsc`.
import { existsSync } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { DefaultLogger, bundleWorkflowCode } from '@temporalio/worker';
import { build } from 'esbuild';

const programs = {
  index: 'src/index.ts',

  testing: 'src/testing/index.ts',

  belay: 'src/cli/main.ts',

  supervisor: 'src/engine/supervisor-main.ts',
  worker: 'src/worker/main.ts',

  runner: 'activities/runner/main.ts',
};

async function buildPrograms() {
  await build({
    entryPoints: Object.fromEntries(Object.entries(programs).filter(([, file]) => existsSync(file))),
    outdir: 'dist',
    bundle: true,
    splitting: true,
    packages: 'external',
    platform: 'node',
    format: 'esm',
    target: 'node20',
    logLevel: 'warning',
  });
}

async function buildWorkflows() {
  const { code } = await bundleWorkflowCode({
    workflowsPath: resolve('workflows/index.ts'),
    logger: new DefaultLogger('WARN'),
  });
  await writeFile('dist/workflows.cjs', code);
}

await rm('dist', { recursive: true, force: true });
await mkdir('dist');
await buildPrograms();
await buildWorkflows();
