// What the gateway's API answers with, and the dashboard draws.
import type { GapCause } from "./gaps.ts";

export const SENSES = ["face", "speech", "pulse"] as const;
export type Sense = (typeof SENSES)[number];

export const RANGES = ["hour", "day", "week", "month", "all"] as const;
export type RangeName = (typeof RANGES)[number];

export interface Spread {
  mean: number;
  sd: number;
}

export interface Coverage {
  seconds: number;
  /** The cause given by most of the minutes that gave one. */
  gap: GapCause | null;
}

/** A stretch of time that has at least one summary. */
export interface Bucket {
  startMs: number;
  summarisedSeconds: number;
  mood: Spread | null;
  affectValence: number | null;
  moodArousal: Spread | null;
  affectArousal: number | null;
  heartRateBpm: number | null;
  coverage: Record<Sense, Coverage>;
}

export interface Person {
  id: string;
  simulated: boolean;
  /** Of the newest summary; null before the first. */
  latest: { startMs: number; zone: string; calibrated: boolean; clockTrusted: boolean; source: string } | null;
  /** The newest estimate, which may be older than the newest summary. */
  mood: (Spread & { atMs: number }) | null;
  setAsideRecords: number;
}

export interface Timeline {
  fromMs: number;
  toMs: number;
  bucketMs: number;
  buckets: Bucket[];
}
