// `BELAY_TEST_SUITE` chooses the tests. The scripts in package.json set it.
const inTest = (...patterns) => patterns.map((pattern) => `<rootDir>/test/${pattern}.test.ts`);

const WITH_TEMPORAL = {
  globalSetup: '<rootDir>/test/support/global-setup.ts',
  globalTeardown: '<rootDir>/test/support/global-teardown.ts',
};

const SUITES = {
  /** `npm test`: all but the long suites. */
  main: {
    ...WITH_TEMPORAL,
    testMatch: inTest('**/*'),
    testPathIgnorePatterns: [
      '<rootDir>/test/(upgrade|toolchains|proof)/',
      '<rootDir>/test/chaos/chaos.test.ts',
    ],
  },
  /** The quick ones among those, which need no build, Temporal server, browser or PostgreSQL. */
  unit: {
    testMatch: inTest(
      '{workflows,src,testing}/**/*',
      'activities/{campaign,conversation,knowledge,model,permissions,proof,system,toolchains}/**/*',
      'activities/tools/{offer,files/*}',
      '{cli,client}/text',
      'engine/target',
      'terminal/views',
    ),
  },
  upgrade: { ...WITH_TEMPORAL, testMatch: inTest('upgrade/**/*') },
  toolchains: { ...WITH_TEMPORAL, testMatch: inTest('toolchains/**/*'), testTimeout: 600_000 },
  proof: { ...WITH_TEMPORAL, testMatch: inTest('proof/**/*'), testTimeout: 300_000 },
  chaos: { ...WITH_TEMPORAL, testMatch: inTest('chaos/chaos') },
};

const suite = SUITES[process.env.BELAY_TEST_SUITE ?? 'main'];
if (!suite) throw new Error(`Set BELAY_TEST_SUITE to one of ${Object.keys(SUITES).join(', ')}, or unset it.`);

export default {
  roots: ['<rootDir>/test'],
  extensionsToTreatAsEsm: ['.ts', '.tsx'],
  transform: { '\\.tsx?$': ['@swc/jest', { jsc: { target: 'es2023' } }] },
  testTimeout: 90_000,
  maxWorkers: 2,
  ...suite,
};
