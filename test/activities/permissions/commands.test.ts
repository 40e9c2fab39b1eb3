import { bash, decision, unsandboxed, verdict } from './policy.ts';

test.each([
  'git commit',
  'CI=1 git commit -m x',
  'git -C . commit',
  'git -c user.name=x --no-pager commit',
  '/usr/bin/git  "commit"',
  "g\\it com'mit'",
  'ls && (cd a; git commit) | cat',
  'echo "$(git commit)"',
  'echo `git commit`',
  'cat <(git commit)',
  'cat <<EOF\n$(git commit)\nEOF',
  'x=${y:-$(git commit)}',
  'for f in a; do if true; then git commit; fi; done',
  'f() { git commit; }',
  'env -u A B=1 timeout -s KILL 5 nice -n 3 git commit',
  'sudo -Eu me git commit',
  'time git commit',
  'ls | xargs -n 1 git commit',
  'find . -exec git commit {} \\;',
  'bash -euo pipefail -c "sh -c \'git commit\'"',
  'bash <<EOF\ngit commit\nEOF',
  'eval git commit',
  'trap "git commit" EXIT',
])('a rule on git commit sees it in: %s', (command) => {
  expect(verdict(bash(command), { ask: ['bash(git commit *)'], allow: ['bash'] })).toBe('ask');
  expect(verdict(bash(command), { deny: ['bash(git commit *)'], allow: ['bash'] })).toBe('deny');
});

test.each([
  "cat > a.ts <<'EOF'\nconst a = `$(git push)`; // it's (\nEOF",
  'for f in $(git ls-files "*.js"); do git mv "$f" "${f%.js}.ts"; done',
  "grep -rl old src | xargs sed -i 's/old/new/g'",
  'i=0; while read -r line; do i=$((i + 1)); done < list.txt',
  "git commit -m \"$(cat <<'EOF'\nDon't git push (yet)\nEOF\n)\"",
  'find . -name "*.orig" -exec rm {} + && npm test 2>&1 | tail -20',
  '"$VENV/bin/python" -m pytest',
  'echo .env >> .gitignore',
  'echo x > ../out',
  'grep -rn .env src --exclude .env; find . -name .env',
  'ln -s ../shared a',
  'ls | xargs -I{} sh -c "mv {} $dir"',
])('auto mode leaves this to the sandbox: %s', (command) => {
  expect(verdict(bash(command), { ask: ['bash(git push *)'], deny: ['read(.env)'] })).toBe('allow');
});

test.each([
  'ls -la src | wc -l',
  'cd src && git --no-pager log --oneline -5 2>/dev/null',
  'git diff HEAD~1 -- src/*.ts 2>&1',
  'git branch -a',
  'find . -name "*.ts" | xargs grep -n foo',
  'sed -n 10,20p a.ts',
  'for f in *.ts; do head -1 "$f"; done',
  'timeout 5 bash -c "cat a"',
  '[ -f a ] && command -v node',
])('ask mode runs what plainly only reads: %s', (command) => {
  expect(verdict(bash(command), { mode: 'ask' })).toBe('allow');
});

test.each([
  'ls > a',
  '{ ls; } >& a',
  'ls $(touch a)',
  './ls',
  './env ls',
  'PATH=. ls',
  'PATH=.; ls',
  'env LD_PRELOAD=a.so ls',
  'sudo ls',
  'find . -delete',
  'find . $action',
  'ls | xargs sort',
  'sort -ro a b',
  'uniq a b',
  'sed -n 1p -i a',
  'rg --pre ./x a',
  'git diff --output=a',
  'git -c core.pager=x log',
  'git branch new',
  'cat a | sh',
  'cat a | xargs -I{} sh -c "cat {}"',
  "x='a[$(touch b)]'; echo $((x))",
])('ask mode asks about: %s', (command) => {
  expect(verdict(bash(command), { mode: 'ask' })).toBe('ask');
});

test.each([
  ['cd x && touch y', 'ask'],
  ['git gc | grep a', 'allow'],
  ['CI=1 timeout 60 npm test', 'allow'],
  ['NODE_OPTIONS=--require=./a npm test', 'ask'],
  ['npm test; rm a', 'ask'],
  ['npm test $(rm a)', 'ask'],
  ['npm test > src/a.ts', 'ask'],
  ['npm test > logs/a', 'allow'],
  ['cd src && npm test > logs/a', 'ask'],
  ['find . -exec rm {} +', 'ask'],
])('every part of a line must be allowed: %s', (command, expected) => {
  const allow = ['cd', 'git', 'grep', 'find', 'npm test'].map((name) => `bash(${name} *)`);
  expect(verdict(bash(command), { mode: 'ask', allow: [...allow, 'edit(logs/**)'] })).toBe(expected);
});

test('only an unsandboxed rule lets a command leave the sandbox, and only that command', () => {
  const allow = ['bash', 'unsandboxed(docker *)'];
  expect(verdict(unsandboxed('docker ps'), { allow })).toBe('allow');
  for (const command of ['ls', '[[ -f a ]]', 'docker ps; cat a', 'docker ps > a']) {
    expect(verdict(unsandboxed(command), { allow })).toBe('ask');
  }
  expect(verdict(unsandboxed('docker rm a'), { allow, deny: ['bash(docker rm *)'] })).toBe('deny');
});

test.each([
  'cat secrets/a',
  'cat secrets/*',
  'grep -r key secrets',
  'grep -f secrets/a b',
  'pushd src; popd; cat secrets/a',
  'wc < ./src/../secrets/a',
  'cd src && cat ../secrets/a',
  '(cd src); cat secrets/a',
  'node --env-file=secrets/a x.js',
  'cat ~/.ssh/id_rsa',
  'cat "$HOME/.ssh/id_rsa"',
  'echo a >> yarn.lock',
])('rules on files hold for the shell: %s', (command) => {
  expect(verdict(bash(command), { deny: ['read(secrets/**)', 'edit(*.lock)'] })).toBe('deny');
});

test.each(['$TOOL push', 'eval "$x"', 'cat a | bash', 'env -S "git push"'])(
  'a computed command asks only when there are rules that it could slip past: %s',
  (command) => {
    expect(verdict(bash(command))).toBe('allow');
    expect(verdict(bash(command), { deny: ['bash(git push *)'] })).toBe('ask');
  },
);

test.each([
  ['an open quote', 'echo "a'],
  ['an error in a substitution', 'echo $(if)'],
  ['an error in a nested script', 'bash -c "ls |"'],
  ['too long a line', `echo ${'a'.repeat(200_000)}`],
  ['deep substitutions', `${'echo $('.repeat(40)}ls${')'.repeat(40)}`],
  ['endless wrappers', `${'env '.repeat(1000)}ls`],
])('what cannot be parsed asks: %s', (_, command) => {
  expect(decision(bash(command), { allow: ['bash'] })).toMatchObject({
    verdict: 'ask',
    reason: expect.stringContaining('cannot be checked'),
  });
});
