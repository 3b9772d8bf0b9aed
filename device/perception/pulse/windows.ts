import { bisectLeft } from "d3-array";
import type { PulseSamples, Span } from "../../sensors/samples.ts";
import { GRID_HZ } from "./beats.ts";

export const WINDOW_S = 10;

/** Filters and beat shapes need signal on both sides, so an answer comes this long after its window ends. */
const CONTEXT_S = 3;
/** A longer hole between samples could hide an upstroke. */
const MAX_BRIDGED_S = 0.15;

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
      if (secondValues) hold(held.secondValues, secondValues[i]);
      if (!accelerations) continue;
      hold(held.x, accelerations[i][0]);
      hold(held.y, accelerations[i][1]);
      hold(held.z, accelerations[i][2]);
    }
  }
  while (startS < lastS) yield cut(Math.min(startS + WINDOW_S, lastS + stepS));
}

/** A slower sensor leaves blanks between its readings. */
function hold(column: number[], value: number): void {
  column.push(Number.isNaN(value) ? (column.at(-1) ?? value) : value);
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
    const firstRead = column.find((value) => !Number.isNaN(value)) ?? 0;
    for (let i = 0, at = first; i < signal.length; i++) {
      const timeS = timesS[first] + i / GRID_HZ;
      while (timesS[at + 1] <= timeS) at++;
      const value = column[at] + ((column[at + 1] - column[at]) * (timeS - timesS[at])) / (timesS[at + 1] - timesS[at]);
      signal[i] = Number.isNaN(value) ? firstRead : value;
    }
    return signal;
  };
  const isWhole = (column: number[]) => column.length === timesS.length;
  return {
    signalStartS: timesS[first],
    signals: [values, secondValues].filter(isWhole).map(onGrid),
    axes: [x, y, z].filter(isWhole).map(onGrid),
  };
}
