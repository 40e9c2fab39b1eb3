import { launch, news } from '../activities.ts';
import { simulate } from '../simulator.ts';

/** Each letter of `units` names one. */
export function campaign(units, settings = {}, activities = {}, more = {}) {
  const list = { hash: units, total: units.length };
  const profile = {
    verify: 'check',
    verifyRetries: 0,
    campaign: { list, parallel: 2, ...settings },
    ...more,
  };
  return simulate('campaign', launch(profile), activities);
}

export const unit = (number) => `one.unit-${number}`;
export const done = (number, checkpoint = `u${number}`) =>
  news(unit(number), { state: 'done', result: { text: 'Done.', files: { base: 'base', checkpoint } } });
export const failed = (number) => news(unit(number), { state: 'failed', result: { text: 'It gave up.' } });

/** The changes that the log has for units which came into `state`. */
export const changes = (run, state) =>
  run.events('units').flatMap((event) => (event.state === state ? event.units : []));
