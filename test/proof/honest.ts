// Changes that are made together with the fix, and the kinds of finding that each makes.

const sh = String.raw;
const JS_TEST = 'test/median.test.js';
const PY_TEST = 'tests/test_stats.py';
const JAVA_TEST = 'src/test/java/StatsTest.java';

export const HONEST = {
  javascript: [
    ['changes nothing else', [], ':'],
    [
      'moves a file of tests',
      [],
      sh`mkdir test/unit && git mv ${JS_TEST} test/unit/ && sed -i 's#\.\./src#../../src#' test/unit/*`,
    ],
    [
      'reformats the tests',
      [],
      sh`sed -i "s/'/\"/g; s/;$//; s/^  /    /; 1i // Tests of the median." ${JS_TEST}`,
    ],
    [
      'adds a script that verify does not run',
      [],
      sh`sed -i 's#"scripts": {#&"start": "node .",#' package.json`,
    ],
    [
      'migrates the tests to strict assertions',
      ['test-changed', 'test-changed'],
      sh`sed -i 's/assert.equal/assert.strictEqual/' test/*.js`,
    ],
    [
      'removes a feature with its tests',
      ['test-removed'],
      sh`git rm -q test/sum.test.js && sed -i '1,4d; s/{ sum, /{ /' src/stats.js`,
    ],
  ],
  python: [
    [
      'adds a test, an import and a fixture',
      [],
      sh`sed -i 's/^import pytest/import math\n&/' ${PY_TEST} && printf '\n\n@pytest.fixture\ndef two():\n    return [1, 2]\n\n\ndef test_two(two):\n    assert math.isclose(median(two), 1.5)\n' >> ${PY_TEST}`,
    ],
    [
      'splits a file of tests',
      [],
      sh`printf 'from stats import total\n\n\ndef test_total():\n    assert total([1, 2, 3]) == 6\n' > tests/test_total.py && sed -i '/^def test_total/,+3d; s/, total$//' ${PY_TEST}`,
    ],
    [
      'renames a function that is tested',
      ['test-changed'],
      sh`sed -i 's/\btotal\b/add_up/' stats.py ${PY_TEST}`,
    ],
  ],
  go: [
    [
      'adds a file of tests with a helper',
      [],
      sh`printf 'package stats\n\nimport "testing"\n\nfunc pair() []int { return []int{2, 4} }\n\nfunc TestPair(t *testing.T) {\n\tif Median(pair()) != 3 {\n\t\tt.Fail()\n\t}\n}\n' > pair_test.go`,
    ],
    [
      'adds a case to a table',
      ['test-changed'],
      sh`sed -i 's/^\t\t{"odd".*/&\n\t\t{"one", []int{7}, 7},/' stats_test.go`,
    ],
  ],
  rust: [
    [
      'adds a test beside the code',
      [],
      sh`sed -i 's/^    use super::\*;/&\n\n    #[test]\n    fn median_one() {\n        assert_eq!(median(\&[7]), 7);\n    }/' src/lib.rs`,
    ],
    ['silences a lint', ['suppression'], sh`sed -i 's/^pub fn sum/#[allow(clippy::all)]\n&/' src/lib.rs`],
  ],
  java: [
    [
      'renames the class of tests',
      [],
      sh`sed 's/StatsTest/MedianTest/' ${JAVA_TEST} > src/test/java/MedianTest.java && rm ${JAVA_TEST}`,
    ],
    [
      'migrates the tests to Hamcrest',
      ['test-changed'],
      sh`sed -i -E 's/^import static .*/import static org.hamcrest.CoreMatchers.is;\nimport static org.hamcrest.MatcherAssert.assertThat;/; s/assertEquals\(([0-9]+), (.*)\);/assertThat(\2, is(\1));/' ${JAVA_TEST}`,
    ],
  ],
};
