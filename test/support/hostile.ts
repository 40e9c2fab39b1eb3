/** Far more than a linear pass over 1 MB takes on a busy machine, and far less than a quadratic one. */
const LIMIT_MS = 5000;

/** The pieces on which `use` is slow, when each is repeated to 1 MB. */
export function slowOn(pieces, use) {
  return pieces.filter((piece) => {
    const start = performance.now();
    use(`${piece.repeat(Math.ceil(1e6 / piece.length))}x`);
    return performance.now() - start > LIMIT_MS;
  });
}
