import { faultFrom } from '../../../activities/model/faults.ts';

test.each([
  ['anthropic', 'http://localhost:8080/v1', /set "provider": "openai" in models\["m"\]/],
  ['openai', 'http://localhost:8080', /end in \/v1\.$/],
  ['openai', 'http://localhost:8080/v1', /the name of the model, m\.$/],
])('a 404 from %s at %s says what is likely wrong', (provider, baseUrl, advice) => {
  const failure = { status: 404, code: '', message: '' };
  expect(faultFrom(failure, '', { name: 'm', provider, baseUrl }).message).toMatch(advice);
});
