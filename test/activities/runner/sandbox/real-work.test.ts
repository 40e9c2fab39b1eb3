import { resolve } from 'node:path';
import { writeFiles } from '../../../support/repo.ts';
import { makeRunner } from '../fixture.ts';

test('npm installs a package and runs a script that compiles with tsc', async () => {
  const { run, policy, root } = makeRunner();
  const modules = resolve('node_modules');
  const build = `node ${modules}/typescript/bin/tsc --lib es5 --noCheck main.ts && node main.js`;
  writeFiles(root, {
    'package.json': JSON.stringify({ scripts: { build }, dependencies: { answer: 'file:answer' } }),
    'answer/package.json': JSON.stringify({ name: 'answer', version: '1.0.0' }),
    'answer/index.js': 'module.exports = 42;',
    'main.ts': 'const answer: number = require("answer"); console.log(answer);',
  });
  const command = 'npm install --silent --offline --install-links --no-audit && npm run --silent build';
  expect(await run(command, { sandbox: policy({ readable: [modules] }) })).toMatchObject({ output: '42\n' });
});

test("a virtualenv can use Python's multiprocessing, however long the workspace's name", async () => {
  const { run, policy, root, env } = makeRunner({ name: 'long-'.repeat(20) });
  writeFiles(root, {
    'main.py': `import multiprocessing as mp
if __name__ == "__main__":
    with mp.Manager() as manager, mp.Pool(2) as pool:
        print(pool.map(abs, manager.list([-1, -2])))`,
  });
  const command = 'python3 -m venv --without-pip venv && venv/bin/python main.py';
  expect(await run(command, { env, sandbox: policy() })).toMatchObject({ output: '[1, 2]\n' });
});
