import { foldFrames } from '../../../activities/proof/stack-traces.ts';

const folded = (indent, frames) => `${indent}[${frames} in dependencies or the runtime left out]`;

test.each([
  [
    'Node.js',
    ['Error: no node_modules/x', '    at sum (src/node.js:2:9)'],
    [
      '    at run (/r/node_modules/a/b.js:1:2)',
      '    at new Promise (<anonymous>)',
      '\x1b[90m    at node:internal/main:3:4\x1b[39m',
    ],
    folded('    ', '3 frames'),
    ['    at Object.<anonymous> (test/sum.js:4:1)'],
  ],
  [
    'TAP',
    ['  stack: |-', '    TestContext.<anonymous> (/r/a.test.js:3:9)'],
    ['    Test.run (node:internal/test_runner/test:796:25)', '    node:internal/main:3:4'],
    folded('    ', '2 frames'),
    ['  ...'],
  ],
  [
    'Python',
    ['Traceback (most recent call last):', '  File "app.py", line 3, in main', '    load()'],
    [
      '  File "/r/.venv/lib/python3.12/site-packages/a.py", line 9, in load',
      '    return parse(text)',
      '           ^^^^^^^^^^^',
      '  File "<frozen importlib._bootstrap>", line 1, in _load',
      '  File "/usr/lib/python3.12/json/decoder.py", line 355, in decode',
      '    raise ValueError(text)',
    ],
    folded('  ', '3 frames'),
    ['ValueError: bad'],
  ],
  [
    'pytest',
    ['tests/test_a.py:3: in test_a', '    load()'],
    ['.venv/lib/python3.12/site-packages/a.py:9: in load', '    raise ValueError(text)'],
    folded('', '1 frame'),
    ['E   ValueError: bad'],
  ],
  [
    'Go',
    ['panic: runtime error: index out of range', '', 'goroutine 6 [running]:'],
    [
      'testing.tRunner.func1.2({0x5, 0xc})',
      '\t/usr/local/go/src/testing/testing.go:1631 +0x24a',
      'panic({0x5?, 0xc?})',
      '\t/usr/local/go/src/runtime/panic.go:770 +0x132',
      'example.com/dep.(*T).Get(...)',
      '\t/go/pkg/mod/example.com/dep@v1.0.0/get.go:4',
    ],
    folded('', '3 frames'),
    ['example.com/app/runtime.Sum(...)', '\t/r/runtime/sum.go:4'],
  ],
  [
    'Rust',
    ["thread 'adds' panicked at src/lib.rs:2:5:", 'stack backtrace:'],
    [
      '   0: rust_begin_unwind',
      '   1: core::panicking::panic_fmt',
      '             at /rustc/abc/library/core/src/panicking.rs:72:14',
    ],
    folded('   ', '2 frames'),
    ['   2: core::sum', '             at ./src/lib.rs:2:5'],
  ],
  [
    'Java',
    ['java.lang.AssertionError: expected 3'],
    [
      '\tat app//org.junit.Assert.fail(Assert.java:89)',
      '\tat java.base/java.lang.reflect.Method.invoke(Method.java:568)',
    ],
    folded('\t', '2 frames'),
    ['\tat com.example.SumTest.adds(SumTest.java:9)', 'Caused by: java.io.IOException'],
  ],
])(
  "a trace of %s keeps its message and the repository's frames, and counts the others",
  (_, before, foreign, line, after) => {
    expect(foldFrames([...before, ...foreign, ...after].join('\n')).split('\n')).toEqual([
      ...before,
      line,
      ...after,
    ]);
  },
);

test('an error that only names a dependency is left as it is', () => {
  const text = [
    "node_modules/a/index.d.ts:3:1 - error TS2304: Cannot find name 'b'.",
    '  File "/r/.venv/lib/python3.12/site-packages/a.py", line 9',
    '    print "a"\r',
    '',
  ].join('\n');
  expect(foldFrames(text)).toBe(text);
});
