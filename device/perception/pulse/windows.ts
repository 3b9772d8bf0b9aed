import { bisectLeft } from "d3-array";
import type { PulseSamples, Span } from "../../sensors/samples.ts";
import { GRID_HZ } from "./beats.ts";

export const WINDOW_S = 10;

/** Filters and beat shapes need signal on both sides, so an answer comes this long after its window ends. */
const CONTEXT_S = 3;
/** A longer hole between samples could hide an upstroke. */
const MAX_BRIDGED_S = 0.15;

export interface PulseWindow extends Span {
  /** The longest unbroken run in and around the window, at `GRID_HZ`. */
  signal: Float64Array;
  signalStartS: number;
  accelerations: number[];
}

/** Turns samples at any rate, even or not, into a window for every 10 s from the start, holding only one. */
export async function* pulseWindows(pulse: AsyncIterable<PulseSamples>): AsyncGenerator<PulseWindow> {
  const held: Required<PulseSamples> = { timesS: [], values: [], accelerations: [] };
  let startS = 0;
  let lastS = 0;
  let stepS = 0;

  const cut = (endS: number): PulseWindow => {
    const accelerations = held.accelerations.slice(bisectLeft(held.timesS, startS), bisectLeft(held.timesS, endS));
    const window = { startS, endS, accelerations, ...longestRun(held) };
    startS += WINDOW_S;
    const stale = bisectLeft(held.timesS, startS - CONTEXT_S);
    for (const column of Object.values(held)) column.splice(0, stale);
    return window;
  };

  for await (const { timesS, values, accelerations } of pulse) {
    for (let i = 0; i < timesS.length; i++) {
      while (timesS[i] > startS + WINDOW_S + CONTEXT_S) yield cut(startS + WINDOW_S);
      stepS = Math.min(timesS[i] - lastS, MAX_BRIDGED_S);
      lastS = timesS[i];
      if (Number.isNaN(values[i])) continue;
      held.timesS.push(timesS[i]);
      held.values.push(values[i]);
      if (accelerations) held.accelerations.push(accelerations[i]);
    }
  }
  while (startS < lastS) yield cut(Math.min(startS + WINDOW_S, lastS + stepS));
}

function longestRun({ timesS, values }: PulseSamples): Pick<PulseWindow, "signal" | "signalStartS"> {
  let [first, last] = [0, 0];
  for (let i = 1, runFirst = 0; i < timesS.length; i++) {
    if (timesS[i] - timesS[i - 1] > MAX_BRIDGED_S) runFirst = i;
    if (i - runFirst > last - first) [first, last] = [runFirst, i];
  }
  if (first === last) return { signal: new Float64Array(), signalStartS: 0 };

  const signal = new Float64Array((timesS[last] - timesS[first]) * GRID_HZ);
  for (let i = 0, at = first; i < signal.length; i++) {
    const timeS = timesS[first] + i / GRID_HZ;
    while (timesS[at + 1] <= timeS) at++;
    signal[i] = values[at] + ((values[at + 1] - values[at]) * (timeS - timesS[at])) / (timesS[at + 1] - timesS[at]);
  }
  return { signal, signalStartS: timesS[first] };
}
