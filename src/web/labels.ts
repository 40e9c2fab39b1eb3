/** What the page calls the fields of its forms. An error about a field uses the same words. */
export const LABELS = {
  task: 'Task',
  repo: 'Repository',
  each: 'Files',
  eachFrom: 'Listing command',
  script: 'Script to try first',
  verify: 'Verify command',
  verifyUnit: 'Quick check in each unit',
  finalVerify: 'Final check',
  setup: 'Setup command',
  model: 'Model',
  effort: 'Effort',
  mode: 'Mode',
  parallel: 'Units at a time',
  canary: 'Units before a review',
  usd: 'Budget in dollars',
  text: 'Message',
};
export type FieldName = keyof typeof LABELS;
