import { signed } from "../../shared/numbers.ts";
import type { Bucket, Spread } from "../../shared/views.ts";
import { type Line, LONE_POINTS, type Plot } from "./chart.tsx";
import { interval, intervalText } from "./words.ts";

const COLOURS = { mood: "#17608a", band: "#17608a2b", affect: "#d98a2b", heart: "#a8436a" };

function line(colour: string, width: number, read: Line["read"]): Line {
  return { read, stroke: colour, width, points: { ...LONE_POINTS, fill: colour } };
}

function moodPlot(
  height: number,
  slow: (bucket: Bucket) => Spread | null,
  fast: (bucket: Bucket) => number | null,
): Plot {
  const edge = (side: 0 | 1) => (bucket?: Bucket) => {
    const spread = bucket && slow(bucket);
    return spread && interval(spread)[side];
  };
  return {
    height,
    range: [-1, 1],
    tickLabel: (value) => (value > 0 ? `+${value}` : `${value}`),
    lines: [
      // Bars, not a filled band, so that a lone estimate shows its interval too.
      { read: edge(1), width: 0, fill: COLOURS.band, points: { show: false }, paths: intervalBars },
      { read: edge(0), show: false },
      line(COLOURS.affect, 1, (bucket) => bucket && fast(bucket)),
      line(COLOURS.mood, 2.5, (bucket) => bucket && slow(bucket)?.mean),
    ],
    describe: (bucket) => {
      const [spread, affect] = [slow(bucket), fast(bucket)];
      if (!spread || affect === null) return "no observation";
      return `mood ${signed(spread.mean)} (90%: ${intervalText(spread)}), affect ${signed(affect)}`;
    },
  };
}

/** Fills from this series down to the next one. */
const intervalBars: Line["paths"] = (chart, series) => {
  const [times, highs, lows] = [chart.data[0], chart.data[series], chart.data[series + 1]];
  const edgeX = (i: number) => Math.round(chart.bbox.left + (chart.bbox.width * i) / times.length);
  const fill = new Path2D();
  for (let i = 0; i < times.length; i++) {
    const [high, low] = [highs[i], lows[i]];
    if (typeof high !== "number" || typeof low !== "number") continue;
    const top = chart.valToPos(high, "y", true);
    fill.rect(edgeX(i), top, edgeX(i + 1) - edgeX(i), chart.valToPos(low, "y", true) - top);
  }
  return { fill };
};

export const VALENCE = moodPlot(
  280,
  ({ mood }) => mood,
  ({ affectValence }) => affectValence,
);
export const AROUSAL = moodPlot(
  180,
  ({ moodArousal }) => moodArousal,
  ({ affectArousal }) => affectArousal,
);

export const HEART_RATE: Plot = {
  height: 170,
  range: (_, lowest, highest) => [10 * Math.floor((lowest - 3) / 10), 10 * Math.ceil((highest + 3) / 10)],
  lines: [line(COLOURS.heart, 1.5, (bucket) => bucket?.heartRateBpm)],
  describe: ({ heartRateBpm }) => (heartRateBpm === null ? "no observation" : `${heartRateBpm.toFixed(0)} bpm`),
};
