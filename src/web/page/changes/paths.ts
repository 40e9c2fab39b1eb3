// Where the API and the page have a session's changes.
import type { Comparison } from '../../../../activities/workspace/comparison.ts';
import { sessionLink } from '../parts.tsx';
import { sessionPath } from '../server.ts';

export function comparisonPath(id: string, unit = ''): string {
  return `${sessionPath(id)}/changes${queryOf({ unit })}`;
}

export function patchPath(
  id: string,
  { from, to }: Comparison,
  place: number,
  query: { unit: string; whole?: 'yes' },
): string {
  return `${sessionPath(id)}/changes/${from}/${to}/${place}${queryOf(query)}`;
}

export function changesLink(id: string, query: { unit?: string; file?: string } = {}): string {
  return `${sessionLink(id)}/changes${queryOf(query)}`;
}

function queryOf(values: Record<string, string>): string {
  const query = new URLSearchParams(Object.entries(values).filter(([, value]) => value));
  return query.size > 0 ? `?${query}` : '';
}
