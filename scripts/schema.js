// Writes config.schema.json from the zod schema of the settings.
import { writeFile } from 'node:fs/promises';
import { build } from 'esbuild';

const { outputFiles } = await build({
  entryPoints: ['src/config/schema.ts'],
  bundle: true,
  format: 'esm',
  write: false,
});
const { jsonSchema } = await import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);
await writeFile('config.schema.json', JSON.stringify(jsonSchema(), null, 2));
