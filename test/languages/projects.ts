// For each language a project with a function that is re-exported, used in many files, and has a namesake. Each is a
// function of that function's name, so that a right rename gives exactly the project of the new name.

const many = (file) => Object.fromEntries(Array.from({ length: 40 }, (_, index) => file(index)));
const crlf = (text) => text.replaceAll('\n', '\r\n');

export const typescript = (name) => ({
  'tsconfig.json': '{ "compilerOptions": { "strict": true, "noEmit": true, "types": [], "lib": ["es5"] } }\n',
  'src/sum.ts': `export function ${name}(a: 0): 0;\nexport function ${name}(a: number): number;\nexport function ${name}(a: number): number {\n  return a;\n}\n`,
  'src/barrel.ts': `export { ${name} } from './sum';\n`,
  'src/index.ts': `import { ${name} } from './barrel';\nexport { ${name} };\n`,
  'src/awkward.ts': crlf(
    `\uFEFFimport { ${name} } from './index';\n// \u2028\nexport const a = ['😀𝒳', ${name}(1)];\n`,
  ),
  'src/shorthand.ts': `import { ${name} } from './index';\nexport const b = { ${name === 'total' ? name : `total: ${name}`} }.total(1);\n`,
  'src/namesake.ts': 'export const total = 3;\n',
  ...many((index) => [`src/use${index}.ts`, `import { ${name} } from './index';\n${name}(${index});\n`]),
});

export const python = (name) => ({
  'src/__init__.py': `from .api import ${name} as ${name}\n`,
  'pyrightconfig.json': '{ "include": ["src"] }\n',
  'tests/test_sum.py': `import src\n\nsrc.${name}(1)\n`,
  'src/api.py': `from .sum import ${name}\n\n__all__ = ["${name}"]\n`,
  'src/sum.py': `def ${name}(a: int) -> int:\n    return a\n`,
  'src/awkward.py': crlf(`\uFEFFfrom src import ${name}\n\na = ["😀𝒳", ${name}(1)]\n`),
  'src/namesake.py': 'total = 3\n',
  ...many((index) => [`src/use${index}.py`, `import src\n\nsrc.${name}(${index})\n`]),
});

export const go = (name) => ({
  'go.mod': 'module example.test/m\n\ngo 1.22\n',
  'sum/sum.go': `package sum\n\nfunc ${name}(a int) int { return a }\n`,
  'api/api.go': `package api\n\nimport "example.test/m/sum"\n\nvar Add = sum.${name}\n`,
  'src/awkward.go': crlf(`package src\n\nimport . "example.test/m/sum"\n\nvar s, a = "😀𝒳", ${name}(1)\n`),
  'namesake/namesake.go': 'package namesake\n\nconst Total = 3\n',
  ...many((index) => [
    `src/use${index}.go`,
    `package src\n\nimport "example.test/m/sum"\n\nvar _ = sum.${name}(${index})\n`,
  ]),
});
