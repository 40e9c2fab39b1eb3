import fc from 'fast-check';
import { escapeWildcards, wildcard } from '../../../activities/permissions/wildcards.ts';
import { bash, decision, read, unsandboxed, verdict, write } from './policy.ts';

const holds = (...property) => fc.assert(fc.property(...property), { seed: 4, numRuns: 200 });
const textOf = (units, minLength = 0) => fc.string({ unit: fc.constantFrom(...units), minLength });

const name = textOf([...'ab.*?[]{}(),!+@|^$"\\ é\n-'], 1).filter((text) => !/^\.\.?$/.test(text));
const path = fc
  .array(name, { minLength: 1, maxLength: 3 })
  .map((names) => names.join('/'))
  .filter((text) => text === text.trim());
const line = textOf(['ls', 'rm a', 'npm test', 'env ', 'bash -c ', ...' ;|&"\'()$`<>*\\\n'], 1);

test('a wildcard matches what the same regular expression matches', () => {
  holds(textOf([...'ab*']), textOf([...'ab']), (pattern, text) => {
    expect(wildcard(pattern)(text)).toBe(new RegExp(`^${pattern.replaceAll('*', '.*')}$`).test(text));
  });
});

test('an escaped text matches itself and nothing else', () => {
  holds(textOf([...'a*\\']), textOf([...'a*\\']), (text, other) => {
    const matches = wildcard(escapeWildcards(text));
    expect([matches(text), matches(other)]).toEqual([true, text === other]);
  });
});

test('a denied folder hides everything in it, whatever it is called', () => {
  holds(path, (rest) => {
    expect(verdict(read(`secrets/${rest}`), { deny: ['read(secrets/**)'], allow: ['read'] })).toBe('deny');
  });
});

test('remembering an edit allows that file and not its neighbour', () => {
  holds(path, (file) => {
    const remembered = decision(write(file), { mode: 'ask' }).remember;
    expect(verdict(write(file), { mode: 'ask', remembered })).toBe('allow');
    expect(verdict(write(`${file}a`), { mode: 'ask', remembered })).toBe('ask');
  });
});

test('remembering any command answers the same command', () => {
  holds(line, fc.constantFrom(bash, unsandboxed), (text, access) => {
    const options = { mode: 'ask', ask: ['bash(npm *)'] };
    const remembered = decision(access(text), options).remember;
    expect(verdict(access(text), { ...options, remembered })).toBe('allow');
  });
});

test('nothing after a denied command gets it through', () => {
  holds(line, (text) => {
    expect(verdict(bash(`git push\n${text}`), { deny: ['bash(git push *)'], allow: ['bash'] })).toBe('deny');
  });
});
