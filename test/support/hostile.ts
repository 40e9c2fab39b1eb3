/** Of processor time, so that a busy machine does not matter. A quadratic pass over 1 MB takes far more. */
const LIMIT_MS = 5000;

/** The pieces on which `use` is slow, when each is repeated to 1 MB. */
export function slowOn(pieces, use) {
  return pieces.filter((piece) => {
    const start = process.cpuUsage();
    use(`${piece.repeat(Math.ceil(1e6 / piece.length))}x`);
    return process.cpuUsage(start).user / 1000 > LIMIT_MS;
  });
}
