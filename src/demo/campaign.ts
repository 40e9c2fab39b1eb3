import { call, reply, say } from '../testing/index.ts';
import type { Scenario } from './demo.ts';

const SHAPES = {
  circle: 'Math.PI * size * size',
  square: 'size * size',
  triangle: '(Math.sqrt(3) / 4) * size * size',
  hexagon: '((3 * Math.sqrt(3)) / 2) * size * size',
  semicircle: '(Math.PI * size * size) / 2',
  octagon: '2 * (1 + Math.SQRT2) * size * size',
};

/** Its first attempt breaks the check, so that the landing queue has something to send back. */
const CARELESS = 'triangle';

const CHECK = `import { readdirSync } from 'node:fs';

for (const name of readdirSync('shapes')) {
  const { area } = await import('./shapes/' + name);
  if (!(area(2) > 0)) {
    console.log('FAIL  ' + name + ' gives ' + area(2));
    process.exitCode = 1;
  }
}
`;

const legacy = (formula: string): string =>
  `export function area(size) {\n  var result = ${formula};\n  return result;\n}\n`;
const modern = (formula: string): string => `export const area = (size) => ${formula};\n`;

const script: Scenario['script'] = ({ text, turns }) => {
  const [name = '', formula = ''] =
    Object.entries(SHAPES).find(([shape]) => text.includes(`Turn shapes/${shape}.js`)) ?? [];
  const path = `shapes/${name}.js`;
  const write = (body: string) => call('write', { path, content: modern(body) });
  const replies = [
    write(name === CARELESS ? `{ ${formula} }` : formula),
    say('`area` is now an arrow function.'),
    reply(say('The braces swallowed the return value.'), write(formula)),
    say('`area` is now an arrow function, which returns its expression.'),
  ];
  return replies[turns] ?? say('The script has no more to say.');
};

export const campaignScenario: Scenario = {
  name: 'shapes',
  about: [
    'Six files are converted, three at a time, and landed on one branch that is green at every move.',
    'One unit makes a mistake, which the landing queue finds and sends back.',
  ],
  files: {
    'package.json': '{ "type": "module" }\n',
    'check.js': CHECK,
    ...Object.fromEntries(
      Object.entries(SHAPES).map(([name, formula]) => [`shapes/${name}.js`, legacy(formula)]),
    ),
  },
  script,
  start: (client, options) =>
    client.campaign({
      ...options,
      task: 'Turn {unit} into an arrow function',
      each: 'shapes/*.js',
      verify: 'node check.js',
      parallel: 3,
    }),
};
