// Which parts of a change can be pull requests of their own. All is pure: verify's verdicts are given.
import type { Division, Piece } from '../protocol/pulls.ts';

interface Block {
  parts: number[];
  on?: Block;
}

/** Yields the parts to verify on the base, and is told whether they pass. */
type Inquiry<Result> = Generator<number[], Result, boolean>;

/** A short name for a set of parts. */
export function nameOfSet(parts: number[]): string {
  return parts.reduce((mask, part) => mask | (1n << BigInt(part)), 0n).toString(36);
}

/** The pieces, each after the one that it is stacked on, or the parts whose verdict is needed first. */
export function arrange({
  count,
  verdicts,
}: Pick<Division, 'count' | 'verdicts'>): { pieces: Piece[] } | { toVerify: number[] } {
  const inquiry = inquire(count);
  let step = inquiry.next();
  while (!step.done) {
    // The whole change has passed already.
    const verdict = step.value.length === count || verdicts[nameOfSet(step.value)];
    if (verdict === undefined) return { toVerify: step.value };
    step = inquiry.next(verdict);
  }
  const blocks = step.value;
  return { pieces: blocks.map(({ parts, on }) => ({ parts, on: on && blocks.indexOf(on) })) };
}

/** A part that fails alone is stacked on the one piece that it needs, and joined with anything more. */
function* inquire(count: number): Inquiry<Block[]> {
  let settled: Block[] = [];
  let pending: Block[] = [];
  for (let part = 0; part < count; part++) ((yield [part]) ? settled : pending).push({ parts: [part] });

  for (let block = pending.shift(); block; block = pending.shift()) {
    const needed = yield* needsOf(block, settled, pending);
    const lower = needed.filter((one) => settled.includes(one));
    const tops = lower.filter((one) => !lower.some((other) => other !== one && stackOf(other).includes(one)));
    const joined = [
      ...needed.filter((one) => pending.includes(one)),
      ...(tops.length > 1 ? tops.flatMap(stackOf) : []),
    ];
    const loose = settled.filter((one) => stackOf(one).some((under) => joined.includes(under)));
    settled = settled.filter((one) => !loose.includes(one));
    settled.push({ parts: partsOf([block, ...joined]), on: tops.length === 1 ? tops[0] : undefined });
    pending = [...pending, ...loose].filter((one) => !joined.includes(one)).map(({ parts }) => ({ parts }));
  }
  return settled;
}

/** What one piece needed, such as a new helper, the others often need too. So that is tried first. */
function* needsOf(block: Block, settled: Block[], pending: Block[]): Inquiry<Block[]> {
  for (const foundation of new Set(settled.flatMap(({ on }) => on ?? []))) {
    if (yield partsOf([block, foundation].flatMap(stackOf))) return [foundation];
  }
  return yield* withoutNeedless([block], [...settled, ...pending]);
}

/** Those of `suspects` that `kept` cannot pass without, found by halves. It passes with all of them. */
function* withoutNeedless(kept: Block[], suspects: Block[]): Inquiry<Block[]> {
  if (suspects.length === 0 || (yield partsOf(kept.flatMap(stackOf)))) return [];
  if (suspects.length === 1) return suspects;
  const [first, second] = [suspects.slice(0, suspects.length >> 1), suspects.slice(suspects.length >> 1)];
  const ofSecond = yield* withoutNeedless([...kept, ...first], second);
  return [...(yield* withoutNeedless([...kept, ...ofSecond], first)), ...ofSecond];
}

function stackOf(block: Block): Block[] {
  return block.on ? [block, ...stackOf(block.on)] : [block];
}

function partsOf(blocks: Block[]): number[] {
  return [...new Set(blocks.flatMap(({ parts }) => parts))].sort((a, b) => a - b);
}
