import { availableParallelism, loadavg } from 'node:os';

const PROMISED_MS = 10_000;

export function describeReport({ kills, freezes, sessions, steps, lost, requests, repeats, ...report }) {
  const total = Object.values(kills).reduce((sum, count) => sum + count, 0);
  const each = Object.entries(kills).map(([part, count]) => `${count} ${part}`);
  const aimed = Object.entries(report.places).map(([place, count]) => `${count} in a ${place}`);
  return [
    `${total} kills (${each.join(', ')}) and ${freezes} freezes, over ${sessions} sessions and campaigns with ${steps} steps.`,
    `Aimed strikes: ${aimed.join(', ') || 'none'}.`,
    `${requests} model requests, of which ${repeats} repeated one that a worker's death had cut short.`,
    `${lost} commands died with their runner and were reported as lost.`,
    '',
    'Seconds from the last strike of a round until a session next called the model, asked a person or ended:',
    '',
    row('after', 'samples', 'median', '95%', 'longest', 'over 10 s'),
    ...Object.entries(report.recoveries)
      .filter(([, times]) => times.length > 0)
      .map(([name, times]) => recoveryRow(name, times)),
    '',
    `The machine has ${availableParallelism()} cores, and its load over the last 5 minutes was ${loadavg()[1].toFixed(1)}.`,
    ...(report.problems.length > 0
      ? [...report.problems, '', `Failed. The store and the logs are kept in ${report.home}.`]
      : ['Every check passed.']),
  ].join('\n');
}

function recoveryRow(name, times) {
  const sorted = times.toSorted((a, b) => a - b);
  const at = (share) => (sorted[Math.ceil(share * sorted.length) - 1] / 1000).toFixed(1);
  return row(name, times.length, at(0.5), at(0.95), at(1), times.filter((ms) => ms > PROMISED_MS).length);
}

function row(name, ...cells) {
  return name.padEnd(20) + cells.map((cell) => String(cell).padStart(11)).join('');
}
