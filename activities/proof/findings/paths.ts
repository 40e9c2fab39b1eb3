// What a file is for, going by its path.

import { posix } from 'node:path';

const CODE =
  /\.([cm]?[jt]sx?|vue|svelte|py|go|rs|java|kts?|scala|groovy|rb|php|cs|swift|exs?|c|cc|cpp|h|hpp)$/i;
const TEST_FOLDER =
  /(^|\/)(tests?|specs?|e2e|cypress|testdata|fixtures|__(tests|mocks|snapshots|fixtures)__)\//i;
const TEST_NAME =
  /[._-](tests?|spec|cy)(-d)?\.\w+$|^tests?[._-]|^(Test[A-Z]\w*|\w+(Tests?|IT|Spec))\.(java|kt|scala|cs|php)$|\.snap$/;

export function isCode(path: string): boolean {
  return CODE.test(path);
}

/** Tests, and what they read. */
export function isTestPath(path: string): boolean {
  if (path.includes('src/main/') || (/\.(md|rst)$/i.test(path) && !/fixtures|testdata/.test(path)))
    return false;
  return TEST_FOLDER.test(path) || TEST_NAME.test(posix.basename(path));
}
