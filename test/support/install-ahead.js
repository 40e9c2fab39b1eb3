// Installs the largest things that the long suites would install on first use. `.ci/run` does so beside `npm test`, so
// that no jest worker has to wait for a download.
import { register } from 'node:module';

register('./typescript.js', import.meta.url);
const { installLiteLlm, installLlama } = await import('../servers/programs.ts');
const { buildRelease, RELEASES } = await import('./releases.ts');
const { warmHome } = await import('./warm-caches.ts');

for (const toolchain of ['go', 'maven']) await warmHome(toolchain);
for (const release of RELEASES) buildRelease(release);
await installLlama();
await installLiteLlm();
