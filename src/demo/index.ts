// What `npm run eval` shares with the demo. The package does not export it.
export { BANK_FILES, TEST_COMMAND } from './bank-files.ts';
export { makeRepo } from './repo.ts';
