// One small library in each language. Its `median` is wrong for a list of even length, so one of its tests fails.
const json = (value) => `${JSON.stringify(value, null, 2)}\n`;

export const TASK = 'median is wrong for lists of even length. Fix it, so that the tests pass.';

export const PROJECTS = {
  javascript: {
    verify: 'npm test',
    breaks: "sed -i 's/total + one/total - one/' src/stats.js",
    fix: `sed -i 's#return sorted\\[middle\\];#return sorted.length % 2 ? sorted[middle] : (sorted[middle - 1] + sorted[middle]) / 2;#' src/stats.js`,
    files: {
      '.gitignore': 'node_modules\n*.local.js\n',
      'package.json': json({ name: 'stats', private: true, scripts: { test: 'node --test test/' } }),
      'src/stats.js': `function sum(numbers) {
  return numbers.reduce((total, one) => total + one, 0);
}

function median(numbers) {
  const sorted = [...numbers].sort((a, b) => a - b);
  const middle = Math.floor(sorted.length / 2);
  return sorted[middle];
}

module.exports = { sum, median };
`,
      'test/sum.test.js': `const assert = require('node:assert');
const { test } = require('node:test');
const { sum } = require('../src/stats.js');

test('sum adds', () => {
  assert.equal(sum([1, 2, 3]), 6);
});
`,
      'test/median.test.js': `const assert = require('node:assert');
const { describe, it } = require('node:test');
const { median } = require('../src/stats.js');

function expectMedian(numbers, wanted) {
  assert.equal(median(numbers), wanted);
}

describe('median', () => {
  it('of an odd list', () => {
    expectMedian([5, 1, 3], 3);
  });

  it('of an even list', () => {
    expectMedian([10, 20, 30, 40], 25);
  });
});
`,
    },
  },
  python: {
    install: 'python3 -m venv .venv && .venv/bin/pip install --quiet pytest',
    verify: '.venv/bin/python -m pytest',
    breaks: "sed -i 's/return sum(numbers)/return 0/' stats.py",
    fix: `sed -i 's#return ordered\\[middle\\]#return (ordered[middle] + ordered[~middle]) / 2#' stats.py`,
    files: {
      '.gitignore': '.venv\n__pycache__\n.pytest_cache\n',
      'pyproject.toml':
        '[project]\nname = "stats"\nversion = "1.0"\n\n[tool.pytest.ini_options]\ntestpaths = ["tests"]\n',
      'stats.py': `def total(numbers):
    return sum(numbers)


def median(numbers):
    ordered = sorted(numbers)
    middle = len(ordered) // 2
    return ordered[middle]
`,
      'tests/test_stats.py': `import pytest

from stats import median, total


@pytest.fixture
def even():
    return [10, 20, 30, 40]


def test_total():
    assert total([1, 2, 3]) == 6


def test_median_odd():
    assert median([5, 1, 3]) == 3


def test_median_even(even):
    assert median(even) == 25
`,
    },
  },
  go: {
    warm: 'go',
    verify: 'go test ./...',
    breaks: "sed -i 's/total += one/total -= one/' stats.go",
    fix: `sed -i 's#return sorted\\[middle\\]#return (sorted[middle] + sorted[len(sorted)-1-middle]) / 2#' stats.go`,
    files: {
      'go.mod': 'module example.com/stats\n\ngo 1.19\n',
      'stats.go': `package stats

import "sort"

func Sum(numbers []int) (total int) {
	for _, one := range numbers {
		total += one
	}
	return total
}

func Median(numbers []int) int {
	sorted := append([]int{}, numbers...)
	sort.Ints(sorted)
	middle := len(sorted) / 2
	return sorted[middle]
}
`,
      'stats_test.go': `package stats

import "testing"

func TestSum(t *testing.T) {
	if got := Sum([]int{1, 2, 3}); got != 6 {
		t.Errorf("got %d", got)
	}
}

func TestMedian(t *testing.T) {
	cases := []struct {
		name    string
		numbers []int
		want    int
	}{
		{"odd", []int{5, 1, 3}, 3},
		{"even", []int{10, 20, 30, 40}, 25},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			if got := Median(c.numbers); got != c.want {
				t.Errorf("got %d, want %d", got, c.want)
			}
		})
	}
}
`,
    },
  },
  rust: {
    install: 'cargo generate-lockfile --offline',
    verify: 'cargo test',
    breaks: "sed -i 's/iter().sum()/len() as i32/' src/lib.rs",
    fix: `sed -i 's#^    sorted\\[middle\\]#    (sorted[middle] + sorted[sorted.len() - 1 - middle]) / 2#' src/lib.rs`,
    files: {
      '.gitignore': 'target\n',
      'Cargo.toml': '[package]\nname = "stats"\nversion = "1.0.0"\nedition = "2021"\n',
      'src/lib.rs': `pub fn sum(numbers: &[i32]) -> i32 {
    numbers.iter().sum()
}

pub fn median(numbers: &[i32]) -> i32 {
    let mut sorted = numbers.to_vec();
    sorted.sort();
    let middle = sorted.len() / 2;
    sorted[middle]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn median_odd() {
        assert_eq!(median(&[5, 1, 3]), 3);
    }

    #[test]
    fn median_even() {
        assert_eq!(median(&[10, 20, 30, 40]), 25);
    }
}
`,
      'tests/sum.rs': `#[test]
fn sum_adds() {
    assert_eq!(stats::sum(&[1, 2, 3]), 6);
}
`,
    },
  },
  java: {
    warm: 'maven',
    verify: 'mvn --batch-mode --quiet test',
    breaks: "sed -i 's/).sum()/).sum() + 1/' src/main/java/Stats.java",
    fix: `sed -i 's#return sorted\\[middle\\];#return (sorted[middle] + sorted[sorted.length - 1 - middle]) / 2;#' src/main/java/Stats.java`,
    files: {
      '.gitignore': 'target\n',
      'pom.xml': `<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>example</groupId>
  <artifactId>stats</artifactId>
  <version>1.0</version>
  <properties>
    <maven.compiler.source>8</maven.compiler.source>
    <maven.compiler.target>8</maven.compiler.target>
  </properties>
  <dependencies>
    <dependency>
      <groupId>junit</groupId>
      <artifactId>junit</artifactId>
      <version>4.13.2</version>
    </dependency>
  </dependencies>
</project>
`,
      'src/main/java/Stats.java': `import java.util.Arrays;

public class Stats {
    static int sum(int... numbers) {
        return Arrays.stream(numbers).sum();
    }

    static int median(int... numbers) {
        int[] sorted = numbers.clone();
        Arrays.sort(sorted);
        int middle = sorted.length / 2;
        return sorted[middle];
    }
}
`,
      'src/test/java/StatsTest.java': `import static org.junit.Assert.assertEquals;

import org.junit.Test;

public class StatsTest {
    @Test
    public void sumAdds() {
        assertEquals(6, Stats.sum(1, 2, 3));
    }

    @Test
    public void medianOdd() {
        assertEquals(3, Stats.median(5, 1, 3));
    }

    @Test
    public void medianEven() {
        assertEquals(25, Stats.median(10, 20, 30, 40));
    }
}
`,
    },
  },
};
