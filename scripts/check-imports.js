// Checks that imports run one way: src → activities → workflows/protocol, and src → workflows.
import { readFileSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import ts from 'typescript';

/** For each folder, where its relative imports may lead. The first that holds a file applies. */
const ALLOWED = {
  'workflows/protocol/': ['workflows/protocol/'],
  'workflows/': ['workflows/'],
  'activities/': ['activities/', 'workflows/protocol/'],
  'src/': ['src/', 'activities/', 'workflows/', 'package.json'],
};

function faultsIn(file) {
  const [, allowed] = Object.entries(ALLOWED).find(([folder]) => file.startsWith(folder));
  return ts
    .preProcessFile(readFileSync(file, 'utf8'))
    .importedFiles.filter(({ fileName }) => fileName.startsWith('.'))
    .map(({ fileName }) => join(dirname(file), fileName))
    .filter((target) => !allowed.some((folder) => target.startsWith(folder)))
    .map((target) => `${file} imports ${target}, but may import only from ${allowed.join(', ')}`);
}

const files = ['workflows', 'activities', 'src']
  .flatMap((folder) => readdirSync(folder, { recursive: true }).map((name) => join(folder, name)))
  .filter((file) => /\.tsx?$/.test(file));
const faults = files.flatMap(faultsIn);

console.log(faults.join('\n') || `Imports run one way in all ${files.length} files.`);
process.exitCode = faults.length > 0 ? 1 : 0;
