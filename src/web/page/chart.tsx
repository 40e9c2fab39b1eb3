import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import type { Point } from './log.ts';

const [WIDTH, HEIGHT] = [260, 56];

interface Props {
  name: string;
  points: Point[];
  value: (point: Point) => number;
  format: (value: number) => string;
}

/** A value over the session's steps, from zero to its peak. */
export function Chart({ name, points, value, format }: Props): VNode | null {
  return useMemo(() => {
    const values = points.map(value);
    const peak = values.reduce((most, next) => Math.max(most, next), 0);
    if (values.length < 2 || peak === 0) return null;
    const place = (amount: number, at: number): string =>
      `${((at / (values.length - 1)) * WIDTH).toFixed(1)},${((1 - amount / peak) * HEIGHT).toFixed(1)}`;
    const line = values.map(place).join(' ');
    return (
      <figure class="chart">
        <svg
          role="img"
          aria-label={`${name} by step`}
          viewBox={`0 0 ${WIDTH} ${HEIGHT}`}
          preserveAspectRatio="none"
        >
          <polygon points={`0,${HEIGHT} ${line} ${WIDTH},${HEIGHT}`} />
          <polyline points={line} />
        </svg>
        <figcaption class="spread quiet">
          <span>
            steps {points[0]?.step}–{points.at(-1)?.step}
          </span>
          <span>up to {format(peak)}</span>
        </figcaption>
      </figure>
    );
  }, [points.length]);
}
