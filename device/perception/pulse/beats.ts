import { median, pairs, quantile } from "d3-array";
import { butterworth } from "../filter.ts";
import { dot } from "../vectors.ts";
import { mendRhythm } from "./rhythm.ts";

export const GRID_HZ = 100;

const LOWEST_HZ = 0.5;
const HIGHEST_HZ = 7;
const SHORTEST_BEAT = (60 / 220) * GRID_HZ;
const LONGEST_BEAT = (60 / 32) * GRID_HZ;
/** Within this share of a period, a lesser upstroke is the beat's own echo (the dicrotic wave). */
const ECHO_PERIODS = 0.6;
const MIN_STEEPNESS_SHARE = 0.1;
/** An early beat is told from an echo by being this much steeper than the other beats are at that point. */
const EARLY_STEEPNESS_SHARE = 0.45;
/** A period is doubted when there are this many peaks a beat with this share of a beat's steepness. */
const UNEXPLAINED = { perBeat: 1.3, steepness: 0.6 };
/** Beats are timed on a smoother wave, which noise moves less. */
const TIMING_HZ = 4;

export interface Beat {
  /** Half way up the upstroke, in samples, between whole ones. */
  at: number;
  /** The upstroke's height, and how many samples it takes from a fifth of that to four fifths. */
  height: number;
  rise: number;
  /** How well its shape correlates with the mean beat around it. */
  likeness: number;
}

/** The beats in some seconds of unbroken signal at `GRID_HZ`, either way up. */
export function findBeats(signal: Float64Array): Beat[] {
  if (isMostlyStill(signal)) return [];
  const slope = slopeOf(bandPass(signal, HIGHEST_HZ));
  const wave = bandPass(signal, TIMING_HZ);
  if (isUpsideDown(slope)) for (const values of [slope, wave]) for (let i = 0; i < values.length; i++) values[i] *= -1;
  const period = checkedPeriod(slope, typicalPeriod(slope));
  if (!period) return [];
  const found = findUpstrokes(slope, period);
  const upstrokes = mendRhythm(found, likenessToMean(slope, found, period), slope);
  const likenesses = likenessToMean(slope, upstrokes, period);
  const beats = upstrokes.map((at, i) => ({ ...measureUpstroke(wave, at), likeness: likenesses[i] }));
  // Two steep places on one upstroke are one beat.
  return beats.filter(({ at }, i) => i === 0 || at - beats[i - 1].at > SHORTEST_BEAT / 2);
}

/** A dead sensor that flickers by a count makes steps, and every step looks like every other. */
function isMostlyStill(signal: Float64Array): boolean {
  let still = 0;
  for (let i = 1; i < signal.length; i++) if (signal[i] === signal[i - 1]) still++;
  return still > 0.7 * signal.length;
}

/** Forwards and backwards, so that beats are not delayed. */
function bandPass(signal: Float64Array, highestHz: number): Float64Array {
  const wave = new Float64Array(signal.length);
  for (let i = 0; i < wave.length; i++) wave[i] = signal[i] - signal[0];
  for (let pass = 0; pass < 2; pass++) {
    butterworth(wave, "highpass", LOWEST_HZ, GRID_HZ);
    butterworth(wave, "lowpass", highestHz, GRID_HZ);
    wave.reverse();
  }
  return wave;
}

function slopeOf(wave: Float64Array): Float64Array {
  const slope = new Float64Array(wave.length);
  for (let i = 1; i < wave.length - 1; i++) slope[i] = wave[i + 1] - wave[i - 1];
  return slope;
}

/** Blood arrives faster than it drains, so a wave spends most of its time falling. */
function isUpsideDown(slope: Float64Array): boolean {
  let rising = 0;
  for (let i = 0; i < slope.length; i++) rising += Math.sign(slope[i]);
  return rising > 0;
}

/** By autocorrelation of the upstrokes, flattened so that one jolt cannot outweigh the beats. */
function typicalPeriod(slope: Float64Array): number | undefined {
  const step = 4;
  const rises = new Float64Array(slope.length / step);
  let mean = 0;
  for (let i = 0; i < rises.length; i++) {
    rises[i] = Math.max(0, slope[i * step] + slope[i * step + step / 2]);
    mean += rises[i] / rises.length;
  }
  const ceiling = rises.toSorted()[Math.floor(0.95 * rises.length)];
  for (let i = 0; i < rises.length; i++) rises[i] = Math.min(rises[i], ceiling) - mean;
  // Beats vary in length, so blur them until neighbours overlap.
  butterworth(rises, "lowpass", 3, GRID_HZ / step);

  const scores = new Float64Array(LONGEST_BEAT / step + 2);
  for (let lag = 0; lag < scores.length; lag++) {
    let sum = 0;
    for (let i = lag; i < rises.length; i++) sum += rises[i] * rises[i - lag];
    scores[lag] = sum;
  }
  const peaks = localPeaks(scores).filter((lag) => lag * step >= SHORTEST_BEAT);
  const best = Math.max(...peaks.map((lag) => scores[lag]));
  // Two beats repeat as well as one does, so take the shortest period that is nearly the best.
  const lag = peaks.find((candidate) => scores[candidate] >= 0.6 * best);
  return lag && lag * step;
}

/** A very uneven rhythm hardly repeats, so its period comes out too long, and leaves steep upstrokes unexplained. */
function checkedPeriod(slope: Float64Array, period: number | undefined): number | undefined {
  const { peaks, upstrokes, typical } = steepestPeaks(slope, period ?? LONGEST_BEAT);
  const steep = peaks.filter((at) => slope[at] > UNEXPLAINED.steepness * typical).sort((a, b) => a - b);
  if (period && steep.length <= UNEXPLAINED.perBeat * upstrokes.length) return period;
  const spacing = Math.round(median(pairs(steep, (a, b) => b - a)) ?? 0);
  // Aliased mains hum has equal peaks too, but closer than any heart's.
  return spacing >= SHORTEST_BEAT && spacing <= LONGEST_BEAT ? spacing : undefined;
}

function steepestPeaks(slope: Float64Array, period: number) {
  const reach = Math.max(SHORTEST_BEAT, ECHO_PERIODS * period);
  const upstrokes: number[] = [];
  const peaks = localPeaks(slope).sort((a, b) => slope[b] - slope[a]);
  for (const at of peaks) {
    if (upstrokes.every((steeper) => Math.abs(steeper - at) >= reach)) upstrokes.push(at);
  }
  return { peaks, upstrokes, typical: median(upstrokes, (at) => slope[at]) ?? 0 };
}

function findUpstrokes(slope: Float64Array, period: number): number[] {
  const { peaks, upstrokes, typical } = steepestPeaks(slope, period);
  const beats = upstrokes.filter((at) => slope[at] >= MIN_STEEPNESS_SHARE * typical).sort((a, b) => a - b);
  const early = peaks.filter((at) => {
    if (slope[at] < MIN_STEEPNESS_SHARE * typical || beats.some((beat) => Math.abs(beat - at) < SHORTEST_BEAT))
      return false;
    const since = at - (beats.findLast((beat) => beat < at) ?? 0);
    const usual = quantile(beats, 0.75, (beat) => slope[beat + since]) ?? 0;
    return since < period && slope[at] - usual >= EARLY_STEEPNESS_SHARE * typical;
  });
  return [...beats, ...early].sort((a, b) => a - b);
}

function measureUpstroke(wave: Float64Array, steepest: number): Omit<Beat, "likeness"> {
  let [foot, top] = [steepest, steepest];
  while (wave[foot - 1] < wave[foot] && steepest - foot < SHORTEST_BEAT) foot--;
  while (wave[top + 1] > wave[top] && top - steepest < SHORTEST_BEAT) top++;
  const height = wave[top] - wave[foot];
  const reaching = (share: number) => {
    const level = wave[foot] + share * height;
    let at = foot;
    while (at + 1 < top && wave[at + 1] < level) at++;
    return at + ((level - wave[at]) / (wave[at + 1] - wave[at]) || 0);
  };
  return { at: reaching(0.5), height, rise: reaching(0.8) - reaching(0.2) };
}

function likenessToMean(slope: Float64Array, upstrokes: number[], period: number): number[] {
  const before = Math.round(0.3 * period);
  const padded = new Float64Array(slope.length + period);
  padded.set(slope, before);
  const shapes = upstrokes.map((at) => unit(padded.slice(at, at + period)));
  const total = new Float64Array(period);
  for (const shape of shapes) for (let i = 0; i < period; i++) total[i] += shape[i];
  // Each beat is compared with the sum of the others only, or a lone bump would match itself.
  const totalSquared = dot(total, total);
  return shapes.map((shape) => {
    const overlap = dot(shape, total);
    return (overlap - 1) / Math.sqrt(Math.max(1e-9, totalSquared - 2 * overlap + 1));
  });
}

function localPeaks(values: Float64Array): number[] {
  const peaks = [];
  for (let i = 2; i < values.length - 2; i++) {
    if (values[i] > 0 && values[i] > values[i - 1] && values[i] >= values[i + 1]) peaks.push(i);
  }
  return peaks;
}

function unit(values: Float64Array): Float64Array {
  const length = Math.sqrt(dot(values, values)) || 1;
  for (let i = 0; i < values.length; i++) values[i] /= length;
  return values;
}
