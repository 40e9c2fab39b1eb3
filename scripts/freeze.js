// `npm run freeze -- VERSION COMMIT` packs the workflow code of a release into workflows/released/frozen/.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { build } from 'esbuild';

const [version, commit] = process.argv.slice(2);
if (!/^\d+$/.test(version ?? '') || !commit) {
  console.error('Usage: npm run freeze -- VERSION COMMIT');
  process.exit(2);
}

/** What a release offers to workflows/released/hand-over.ts. Later releases route in their index, so it is bypassed. */
const helpers =
  version === '1'
    ? `import { memory, notification } from './index.ts';`
    : `import { memory } from './session/memory.ts';
       import { notification } from './reports/notify.ts';`;
const entry = `${helpers}
  import { campaign } from './campaign/loop.ts';
  import { newCampaign } from './campaign/state.ts';
  import { session } from './session/loop.ts';
  import { newSession } from './session/state.ts';
  export const workflows = { session, campaign, memory, notification };
  export const newState = { session: newSession, campaign: newCampaign };`;

const source = mkdtempSync(join(tmpdir(), 'belay-freeze-'));
try {
  const archive = execFileSync('git', ['archive', commit, 'workflows'], { maxBuffer: Infinity });
  execFileSync('tar', ['-x', '-C', source], { input: archive });
  const { outputFiles } = await build({
    stdin: { contents: entry, resolveDir: join(source, 'workflows') },
    bundle: true,
    packages: 'external',
    format: 'cjs',
    target: 'es2022',
    // Names must be kept: a child workflow's type is its function's name.
    minifyWhitespace: true,
    write: false,
  });
  const path = `workflows/released/frozen/${version}`;
  writeFileSync(
    `${path}.js`,
    `// The workflow code of version ${version}, packed by \`npm run freeze\`. Never edit it. Its source: git show ${commit}:workflows\n` +
      `export default function release(require){const module={exports:{}};${outputFiles[0].text.trim()}return module.exports}\n`,
  );
  writeFileSync(
    `${path}.d.ts`,
    `import type { Release } from '../releases.ts';\n\ndeclare const release: Release;\nexport default release;\n`,
  );
} finally {
  rmSync(source, { recursive: true });
}
