// Writes config.schema.json from the zod schema of the settings.
import { rm, writeFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { build } from 'esbuild';

// The bundle has to be inside the checkout to find its libraries.
const outfile = resolve('node_modules/.cache/belay-schema.mjs');
await build({
  entryPoints: ['src/config/schema.ts'],
  bundle: true,
  packages: 'external',
  platform: 'node',
  format: 'esm',
  outfile,
});
const { jsonSchema } = await import(outfile).finally(() => rm(outfile));
await writeFile('config.schema.json', JSON.stringify(jsonSchema(), null, 2));
