const UNITS = [
  ['d', 86_400],
  ['h', 3600],
  ['m', 60],
] as const;

/** "14:05" in local time, with the date unless it is today. */
export function clock(iso: string): string {
  const time = new Date(iso);
  const isToday = time.toDateString() === new Date().toDateString();
  return `${isToday ? '' : `${time.toDateString().slice(4, 10)} `}${time.toTimeString().slice(0, 5)}`;
}

/** "45s", "12m", "3d". */
export function span(ms: number): string {
  const seconds = Math.max(0, ms / 1000);
  const [unit, size] = UNITS.find(([, size]) => seconds >= size) ?? ['s', 1];
  return `${Math.floor(seconds / size)}${unit}`;
}

export function ago(iso: string): string {
  return `${span(Date.now() - Date.parse(iso))} ago`;
}
