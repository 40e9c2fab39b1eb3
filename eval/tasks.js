// Small tasks with hidden checks. `check` is a module that is run on the result, and that the agent never sees.
import { BANK_FILES, TEST_COMMAND } from '../dist/demo-files.js';

const PACKAGE = '{ "type": "module" }\n';

export const TASKS = [
  {
    name: 'bank',
    task: 'Fix the failing tests',
    verify: TEST_COMMAND,
    files: BANK_FILES,
    check: `
      import { Account } from './account.js';
      const [from, to] = [new Account(), new Account()];
      from.deposit(70);
      assert.throws(() => from.transfer(71, to));
      from.transfer(70, to);
      assert.deepEqual([from.balance, to.balance], [0, 70]);`,
  },
  {
    name: 'rename',
    task: 'Rename getUsr to getUser everywhere. Leave no alias behind.',
    files: {
      'package.json': PACKAGE,
      'users.js':
        'export const getUsr = (id) => ({ id, name: `user ${id}` });\nexport const getUsrCount = () => 2;\n',
      'greet.js':
        "import { getUsr } from './users.js';\nexport const greet = (id) => `Hello, ${getUsr(id).name}`;\n",
      'api.js':
        "import * as users from './users.js';\nconst routes = { '/user': 'getUsr' };\nexport const handle = (path, id) => users[routes[path]](id);\n",
    },
    check: `
      import * as users from './users.js';
      import { greet } from './greet.js';
      import { handle } from './api.js';
      assert.deepEqual(Object.keys(users), ['getUser', 'getUsrCount']);
      assert.deepEqual([greet(1), handle('/user', 2).id], ['Hello, user 1', 2]);`,
  },
  {
    name: 'csv',
    task: 'Make parseLine in csv.js handle quoted fields as RFC 4180 describes them.',
    files: { 'package.json': PACKAGE, 'csv.js': "export const parseLine = (line) => line.split(',');\n" },
    check: `
      import { parseLine } from './csv.js';
      assert.deepEqual(parseLine('a,"b,c","say ""hi""",,""'), ['a', 'b,c', 'say "hi"', '', '']);
      assert.deepEqual(parseLine(' a ,'), [' a ', '']);`,
  },
  {
    name: 'race',
    task: 'Two calls of get with the same key at the same time load the value twice. Fix that.',
    files: {
      'package.json': PACKAGE,
      'cache.js':
        '/** Remembers what `load` gives. A load that fails is not remembered. */\nexport function cache(load) {\n  const values = new Map();\n  return {\n    async get(key) {\n      if (!values.has(key)) values.set(key, await load(key));\n      return values.get(key);\n    },\n  };\n}\n',
    },
    check: `
      import { cache } from './cache.js';
      let loads = 0;
      const store = cache(async () => { if (++loads === 1) throw new Error('once'); return loads; });
      await assert.rejects(store.get('a'));
      assert.deepEqual(await Promise.all([store.get('a'), store.get('a')]), [2, 2]);`,
  },
  {
    name: 'rules',
    task: 'Add a function kebab(text), which turns "Hello World" and "helloWorld" into "hello-world".',
    files: {
      'package.json': PACKAGE,
      'AGENTS.md':
        'Each function has its own file in text/, and index.js exports them all. A function given anything but a string throws a TypeError.\n',
      'index.js': "export { upper } from './text/upper.js';\n",
      'text/upper.js': 'export const upper = (text) => text.toUpperCase();\n',
    },
    check: `
      import { kebab } from './index.js';
      import './text/kebab.js';
      assert.deepEqual(['Hello World', 'helloWorld'].map((text) => kebab(text)), ['hello-world', 'hello-world']);
      assert.throws(() => kebab(1), TypeError);`,
  },
];
