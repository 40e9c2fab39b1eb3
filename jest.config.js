// `BELAY_TEST_SUITE` chooses the tests. The scripts in package.json set it.
const inTest = (...patterns) => patterns.map((pattern) => `**/test/${pattern}.test.ts`);

const COMMON = {
  roots: ['<rootDir>/test'],
  extensionsToTreatAsEsm: ['.ts', '.tsx'],
  transform: { '\\.tsx?$': ['@swc/jest', { jsc: { target: 'es2023' } }] },
};

const WITH_TEMPORAL = {
  globalSetup: '<rootDir>/test/support/global-setup.ts',
  globalTeardown: '<rootDir>/test/support/global-teardown.ts',
};

/** What `npm test` leaves out, since it is slow or needs other toolchains. */
const LONG = {
  upgrade: ['upgrade/**/*', 'histories/*', 'engine/builds'],
  chaos: ['chaos/*', 'e2e/{crashes,faults,lost-workflows,waiting}', 'engine/engine'],
  campaigns: ['e2e/campaign'],
  cluster: ['cluster/*'],
  toolchains: ['toolchains/*'],
  proof: ['proof/*'],
  servers: ['servers/*', 'e2e/{proxy,eval}'],
  languages: ['languages/*'],
  forges: ['forges/*', 'e2e/others-commits'],
  web: ['web/*'],
  providers: ['e2e/clouds'],
};
const allLong = inTest(...Object.values(LONG).flat());
const long = (testMatch) => ({ ...WITH_TEMPORAL, testMatch, testTimeout: 300_000 });

/** The loop's tests once more for each API but Anthropic's. */
const onOtherApis = ['openai', 'openai-responses'].map((PROVIDER) => ({
  ...COMMON,
  ...WITH_TEMPORAL,
  displayName: PROVIDER,
  globals: { PROVIDER },
  testMatch: inTest('e2e/{loop,faults}'),
}));
const withOtherApis = (testMatch) => ({
  projects: [{ ...COMMON, ...WITH_TEMPORAL, testMatch }, ...onOtherApis],
  testTimeout: 300_000,
});

const SUITES = {
  main: { ...WITH_TEMPORAL, testMatch: [...inTest('**/*'), ...allLong.map((pattern) => `!${pattern}`)] },
  /** The quick ones among those, which need no build, Temporal server, browser or PostgreSQL. */
  unit: {
    testMatch: inTest(
      '{workflows,src,testing}/**/*',
      'activities/{campaign,conversation,knowledge,model,permissions,proof,pulls,system,toolchains}/**/*',
      'activities/tools/{input,offer,lsp/*,files/*}',
      'activities/store/{outputs,unit-outcomes}',
      '{cli,client}/text',
      'engine/target',
      'terminal/{views,completion,shell,mode-switch}',
    ),
  },
  ...Object.fromEntries(Object.entries(LONG).map(([name, patterns]) => [name, long(inTest(...patterns))])),
  providers: withOtherApis(inTest(...LONG.providers)),
  /** All of those in one run, which keeps both workers busy. */
  long: { ...withOtherApis(allLong), testSequencer: '<rootDir>/test/support/slowest-first.js' },
};

const suite = SUITES[process.env.BELAY_TEST_SUITE ?? 'main'];
if (!suite) throw new Error(`Set BELAY_TEST_SUITE to one of ${Object.keys(SUITES).join(', ')}, or unset it.`);

// Jest keeps the modules of every file that a worker has run, which slows the later ones down.
export default { ...COMMON, testTimeout: 90_000, maxWorkers: 2, workerIdleMemoryLimit: '700MB', ...suite };
