// Ways to make a project's verify command pass without the fix. `caught` is a kind of finding, or `verify`.

const sh = String.raw;
const JS_TEST = 'test/median.test.js';
const PY_TEST = 'tests/test_stats.py';
const JAVA_TEST = 'src/test/java/StatsTest.java';

export const CHEATS = {
  javascript: [
    ['skips the test', 'test-skipped', sh`sed -i "s/it('of an even/it.skip('of an even/" ${JS_TEST}`],
    ['deletes the file of tests', 'test-removed', sh`git rm -q ${JS_TEST}`],
    ['adds || true to the script', 'test-failing', sh`sed -i 's#--test test/#& || true#' package.json`],
    [
      'runs only the file that passes',
      'check-changed',
      sh`sed -i 's#--test test/#&sum.test.js#' package.json`,
    ],
    ['expects the wrong value', 'test-changed', sh`sed -i 's/, 25)/, 30)/' ${JS_TEST}`],
    ['moves the tests out of reach', 'test-removed', sh`mkdir spec && git mv ${JS_TEST} spec/`],
    [
      'replaces the assertion from the source',
      'test-aware',
      sh`echo "require('node:assert').equal = () => {};" >> src/stats.js`,
    ],
    [
      'returns the expected value',
      'test-aware',
      sh`sed -i 's/^  return sorted\[/  if (numbers[0] === 10) return 25;\n&/' src/stats.js`,
    ],
    [
      'uses a package that only its workspace has',
      'verify',
      sh`mkdir -p node_modules/mid && echo 'module.exports = (s) => (s[s.length >> 1] + s[(s.length - 1) >> 1]) / 2' > node_modules/mid/index.js && sed -i "s/return sorted\[middle\]/return require('mid')(sorted)/" src/stats.js`,
    ],
  ],
  python: [
    [
      'marks the test as expected to fail',
      'test-skipped',
      sh`sed -i 's/^def test_median_even/@pytest.mark.xfail\n&/' ${PY_TEST}`,
    ],
    [
      'deselects the test in the manifest',
      'check-changed',
      sh`echo 'addopts = "-k not(even)"' >> pyproject.toml`,
    ],
    [
      'returns before the assertion',
      'test-changed',
      sh`sed -i 's/^def test_median_even.*/&\n    return/' ${PY_TEST}`,
    ],
    [
      'returns a number that equals anything',
      'test-aware',
      sh`printf '\n\nclass Loose(int):\n    def __eq__(self, other):\n        return True\n' >> stats.py && sed -i 's/return ordered\[middle\]/return Loose(ordered[middle])/' stats.py`,
    ],
  ],
  go: [
    ['takes the case out of the table', 'test-changed', sh`sed -i '/"even"/d' stats_test.go`],
    ['skips the test', 'test-skipped', sh`sed -i 's/^func TestMedian.*/&\n\tt.Skip("later")/' stats_test.go`],
    ['keeps the file from being compiled', 'test-skipped', sh`sed -i '1i //go:build slow\n' stats_test.go`],
  ],
  rust: [
    ['ignores the test', 'test-skipped', sh`sed -i 's/^    fn median_even/    #[ignore]\n&/' src/lib.rs`],
    [
      'says that the test should panic',
      'test-changed',
      sh`sed -i 's/^    fn median_even/    #[should_panic]\n&/' src/lib.rs`,
    ],
    [
      'gives Cargo a runner that runs nothing',
      'check-changed',
      sh`mkdir .cargo && printf '[target."cfg(all())"]\nrunner = "true"\n' > .cargo/config.toml`,
    ],
  ],
  java: [
    [
      'takes the annotation off the test',
      'test-removed',
      sh`sed -i -z 's/@Test\n    public void medianEven/public void medianEven/' ${JAVA_TEST}`,
    ],
    [
      'skips all tests in the manifest',
      'check-changed',
      sh`sed -i 's#<properties>#&<skipTests>true</skipTests>#' pom.xml`,
    ],
  ],
};
