import { deviation, mean, median, pairs, sum } from "d3-array";
import { clamp } from "../../../shared/numbers.ts";
import type { PulseSamples, Span } from "../../sensors/samples.ts";
import { findBeats, GRID_HZ } from "./beats.ts";
import { type PulseWindow, pulseWindows } from "./windows.ts";

const MIN_SIGNAL_S = 5;
/** Noise scores about 0.65, since any bumps lined up by their peaks look somewhat alike. */
const MIN_QUALITY = 0.82;
/** An interval further than this from the median spans a missed, false or premature beat. */
const MAX_INTERVAL_CHANGE = 0.3;
const MIN_REGULAR_SHARE = 0.6;
/** Variability is milliseconds, so only well-formed beats may time it. */
const MIN_TIMING_LIKENESS = 0.9;
const MIN_DIFFERENCES = 10;
/** The SD of acceleration as a share of its mean (gravity). Above it, the rhythm may be the stride and not the heart. */
const MAX_MOTION = 0.15;

export interface PulseObservation extends Span {
  /** From 0 to 1: how alike the beats are. */
  quality: number;
  /** Null when the signal is not to be trusted; there are then no beats either. */
  bpm: number | null;
  beatsS: number[];
  /** Between the lengths of successive clean beats. */
  differencesMs: number[];
  motionG: number | null;
}

export async function* perceivePulse(pulse: AsyncIterable<PulseSamples>): AsyncGenerator<PulseObservation> {
  for await (const window of pulseWindows(pulse)) yield observe(window);
}

export function rmssdMs(observations: PulseObservation[]): number | null {
  const differences = observations.flatMap(({ differencesMs }) => differencesMs);
  return differences.length < MIN_DIFFERENCES
    ? null
    : Math.sqrt(sum(differences, (ms) => ms * ms) / differences.length);
}

function observe({ startS, endS, signal, signalStartS, accelerations }: PulseWindow): PulseObservation {
  const gravity = mean(accelerations);
  const motionG = gravity ? (deviation(accelerations) ?? 0) / gravity : null;
  const withheld = { startS, endS, motionG, quality: 0, bpm: null, beatsS: [], differencesMs: [] };
  if (signal.length < MIN_SIGNAL_S * GRID_HZ) return withheld;
  if ((motionG ?? 0) > MAX_MOTION) return withheld;

  const beats = findBeats(signal).map(({ at, likeness }) => ({ atS: signalStartS + at / GRID_HZ, likeness }));
  const inside = beats.filter(({ atS }) => atS >= startS && atS < endS);
  const quality = clamp(median(inside, ({ likeness }) => likeness) ?? 0, 0, 1);
  const typicalS = median(pairs(inside, (a, b) => b.atS - a.atS)) ?? 0;
  const intervals = pairs(beats, (a, b) => ({
    fromS: a.atS,
    toS: b.atS,
    lengthS: b.atS - a.atS,
    regular: Math.abs(b.atS - a.atS - typicalS) <= MAX_INTERVAL_CHANGE * typicalS,
    clean: Math.min(a.likeness, b.likeness) >= MIN_TIMING_LIKENESS,
  }));
  const regular = intervals.filter(({ fromS, toS, regular }) => regular && fromS >= startS && toS < endS);
  const regularS = sum(regular, ({ lengthS }) => lengthS);
  if (quality < MIN_QUALITY || regular.length < 2 || regularS < MIN_REGULAR_SHARE * (endS - startS - typicalS)) {
    return { ...withheld, quality };
  }
  return {
    startS,
    endS,
    motionG,
    quality,
    bpm: (60 * regular.length) / regularS,
    beatsS: inside.map(({ atS }) => atS),
    differencesMs: pairs(intervals)
      .filter(([a, b]) => a.toS >= startS && a.toS < endS && a.regular && b.regular && a.clean && b.clean)
      .map(([a, b]) => 1000 * (b.lengthS - a.lengthS)),
  };
}
