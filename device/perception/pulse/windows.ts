import { bisectLeft } from "d3-array";
import type { PulseSamples, Span } from "../../sensors/samples.ts";
import { GRID_HZ } from "./beats.ts";

export const WINDOW_S = 10;

/** Filters and beat shapes need signal on both sides, so an answer comes this long after its window ends. */
const CONTEXT_S = 3;
/** A longer hole between samples could hide an upstroke. */
const MAX_BRIDGED_S = 0.15;
/** A slower sensor leaves blanks between its readings. With fewer readings than this it is taken as absent. */
const MIN_READ_SHARE = 1 / 8;

/** The longest unbroken run in and around a window, at `GRID_HZ`. */
export interface PulseWindow extends Span {
  signalStartS: number;
  /** One for each light sensor. */
  signals: Float64Array[];
  /** Of the accelerometer: three, or none. */
  axes: Float64Array[];
}

type Held = Record<"timesS" | "values" | "secondValues" | "x" | "y" | "z", number[]>;

/** Turns samples at any rate, even or not, into a window for every 10 s from the start, holding only one. */
export async function* pulseWindows(pulse: AsyncIterable<PulseSamples>): AsyncGenerator<PulseWindow> {
  const held: Held = { timesS: [], values: [], secondValues: [], x: [], y: [], z: [] };
  let startS = 0;
  let lastS = 0;
  let stepS = 0;

  // A column stays empty until its sensor first speaks, and keeps step with the times from then on.
  const keep = (column: number[], value: number | undefined) => {
    if (value === undefined && column.length === 0) return;
    while (column.length < held.timesS.length - 1) column.push(Number.NaN);
    column.push(value ?? Number.NaN);
  };
  const cut = (endS: number): PulseWindow => {
    const window = { startS, endS, ...longestRun(held) };
    startS += WINDOW_S;
    const stale = bisectLeft(held.timesS, startS - CONTEXT_S);
    for (const column of Object.values(held)) column.splice(0, stale);
    return window;
  };

  for await (const { timesS, values, secondValues, accelerations } of pulse) {
    for (let i = 0; i < timesS.length; i++) {
      while (timesS[i] > startS + WINDOW_S + CONTEXT_S) yield cut(startS + WINDOW_S);
      stepS = Math.min(timesS[i] - lastS, MAX_BRIDGED_S);
      lastS = timesS[i];
      if (Number.isNaN(values[i])) continue;
      held.timesS.push(timesS[i]);
      held.values.push(values[i]);
      keep(held.secondValues, secondValues?.[i]);
      keep(held.x, accelerations?.[i][0]);
      keep(held.y, accelerations?.[i][1]);
      keep(held.z, accelerations?.[i][2]);
    }
  }
  while (startS < lastS) yield cut(Math.min(startS + WINDOW_S, lastS + stepS));
}

/** A list of the column with its blanks filled by the reading before, or an empty list. */
function filled(column: number[]): number[][] {
  const readings = column.filter((value) => !Number.isNaN(value));
  if (readings.length <= MIN_READ_SHARE * column.length) return [];
  let [last] = readings;
  return [
    column.map((value) => {
      if (!Number.isNaN(value)) last = value;
      return last;
    }),
  ];
}

function longestRun({ timesS, values, secondValues, x, y, z }: Held): Omit<PulseWindow, keyof Span> {
  let [first, last] = [0, 0];
  for (let i = 1, runFirst = 0; i < timesS.length; i++) {
    if (timesS[i] - timesS[i - 1] > MAX_BRIDGED_S) runFirst = i;
    if (i - runFirst > last - first) [first, last] = [runFirst, i];
  }
  if (first === last) return { signals: [new Float64Array()], axes: [], signalStartS: 0 };

  const onGrid = (column: number[]) => {
    const signal = new Float64Array((timesS[last] - timesS[first]) * GRID_HZ);
    for (let i = 0, at = first; i < signal.length; i++) {
      const timeS = timesS[first] + i / GRID_HZ;
      while (timesS[at + 1] <= timeS) at++;
      const value = column[at] + ((column[at + 1] - column[at]) * (timeS - timesS[at])) / (timesS[at + 1] - timesS[at]);
      signal[i] = value;
    }
    return signal;
  };
  const axes = [x, y, z].flatMap(filled);
  return {
    signalStartS: timesS[first],
    signals: [values, ...filled(secondValues)].map(onGrid),
    axes: axes.length === 3 ? axes.map(onGrid) : [],
  };
}
