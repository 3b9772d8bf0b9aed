import { clamp, INTERVAL_90, signed } from "../../shared/numbers.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../shared/time.ts";
import type { Spread } from "../../shared/views.ts";

export function interval({ mean, sd }: Spread): [low: number, high: number] {
  return [clamp(mean - INTERVAL_90 * sd, -1, 1), clamp(mean + INTERVAL_90 * sd, -1, 1)];
}

export function intervalText(spread: Spread): string {
  return interval(spread).map(signed).join(" to ");
}

export function ago(ms: number): string {
  const elapsedMs = Date.now() - ms;
  const size = Math.abs(elapsedMs);
  if (size < MINUTE_MS) return "just now";
  const [unit, unitMs] =
    size < 2 * HOUR_MS
      ? (["minute", MINUTE_MS] as const)
      : size < 2 * DAY_MS
        ? (["hour", HOUR_MS] as const)
        : (["day", DAY_MS] as const);
  return new Intl.RelativeTimeFormat("en").format(-Math.round(elapsedMs / unitMs), unit);
}

export function dateAndTime(ms: number, timeZone: string): string {
  return new Date(ms).toLocaleString("en-GB", { timeZone, dateStyle: "medium", timeStyle: "short" });
}

export function percent(share: number): string {
  return share > 0 && share < 0.005 ? "<1%" : `${Math.round(100 * Math.min(1, share))}%`;
}
