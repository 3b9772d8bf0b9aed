import { Info } from "luxon";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../shared/time.ts";

export interface When {
  utcMs: number;
  zone: string;
}

/** Clocks change only on a quarter hour, and asking for an offset costs more than a whole step of the mind. */
const QUARTER_HOUR_MS = 15 * MINUTE_MS;
let known = { zone: "", quarter: 0, offsetMs: 0 };

export function localTime({ utcMs, zone }: When): { day: number; hour: number } {
  const quarter = Math.floor(utcMs / QUARTER_HOUR_MS);
  if (zone !== known.zone || quarter !== known.quarter)
    known = { zone, quarter, offsetMs: (Info.normalizeZone(zone).offset(quarter * QUARTER_HOUR_MS) || 0) * MINUTE_MS };
  const day = Math.floor((utcMs + known.offsetMs) / DAY_MS);
  return { day, hour: (utcMs + known.offsetMs - day * DAY_MS) / HOUR_MS };
}
