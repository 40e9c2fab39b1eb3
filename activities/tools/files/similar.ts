/** Scores texts from 0 to 1 by the pairs of letters that they share with `wanted`. */
export function similarityTo(wanted: string): (text: string) => number {
  const target = pairsOf(wanted);
  return (text) => {
    const pairs = pairsOf(text);
    let shared = 0;
    for (const pair of pairs) if (target.has(pair)) shared++;
    return (2 * shared) / (pairs.size + target.size);
  };
}

function pairsOf(text: string): Set<number> {
  const letters = ` ${text.trim().slice(0, 200).toLowerCase()} `;
  const pairs = new Set<number>();
  for (let i = 1; i < letters.length; i++)
    pairs.add((letters.charCodeAt(i - 1) << 16) | letters.charCodeAt(i));
  return pairs;
}
