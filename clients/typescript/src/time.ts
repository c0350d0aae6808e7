import { setTimeout } from "node:timers/promises";

/** A length of time, such as `{ minutes: 10 }`. Its parts are added up. */
export type Duration = { readonly [Unit in keyof typeof MILLISECONDS]?: number };

const MILLISECONDS = { days: 86_400_000, hours: 3_600_000, minutes: 60_000, seconds: 1000, milliseconds: 1 };
/** Node fires a longer timer at once. */
const LONGEST_TIMER = 2 ** 31 - 1;

export function milliseconds(duration: Duration): number {
  const parts = Object.entries(duration).map(([unit, count]) => MILLISECONDS[unit as keyof Duration] * count);
  if (parts.length === 0 || !parts.every((it) => Number.isFinite(it) && it >= 0)) {
    throw new TypeError("expected a duration, such as { seconds: 30 }");
  }
  return parts.reduce((sum, it) => sum + it);
}

export async function sleep(milliseconds: number, signal: AbortSignal): Promise<void> {
  for (let left = milliseconds; left > 0; left -= LONGEST_TIMER) {
    await setTimeout(Math.min(left, LONGEST_TIMER), undefined, { signal });
  }
}

/** Whether the work ends within that time. */
export async function endsWithin(milliseconds: number, work: Promise<unknown>): Promise<boolean> {
  const timer = new AbortController();
  try {
    return await Promise.race([work.then(() => true), setTimeout(milliseconds, false, { signal: timer.signal })]);
  } finally {
    timer.abort();
  }
}
