import { useEffect, useRef } from "preact/hooks";
import uPlot from "uplot";
import { SECOND_MS } from "../../shared/time.ts";
import type { Bucket, Timeline } from "../../shared/views.ts";
import { dateAndTime } from "./words.ts";

const AXIS: uPlot.Axis = {
  stroke: "#52616b",
  font: "12px system-ui, sans-serif",
  grid: { stroke: "#edf1f4", width: 1 },
  ticks: { show: false },
};
const AXIS_WIDTH = 52;

/** For each tick spacing in seconds: its format, then what a new year, month and day add. */
const TIME_LABELS = [
  [28 * 86400, "{MMM}", "\n{YYYY}", null, null, null, null, null, 1],
  [86400, "{D} {MMM}", "\n{YYYY}", null, null, null, null, null, 1],
  [1, "{HH}:{mm}", "\n{D} {MMM} {YYYY}", null, "\n{D} {MMM}", null, null, null, 1],
];

export interface Line extends Omit<uPlot.Series, "value"> {
  /** `bucket` is undefined where no summary arrived. */
  read(bucket: Bucket | undefined): number | null | undefined;
}

export interface Plot {
  height: number;
  lines: Line[];
  range: uPlot.Scale.Range;
  tickLabel?(value: number): string;
  /** The line under the chart, for the bucket under the pointer. */
  describe(bucket: Bucket): string;
}

/** Dots only where a value has no neighbour to draw a line to. */
export const LONE_POINTS: uPlot.Series.Points = {
  show: false,
  size: 5,
  filter: ({ data }, series) => {
    const values = data[series];
    return [...values.keys()].filter(
      (i) => values[i] !== null && (values[i - 1] ?? null) === null && (values[i + 1] ?? null) === null,
    );
  },
};

/** Every bucket of the timeline has a place on the axis, so lines break at gaps. */
export function Chart({
  plot,
  timeline,
  zone,
  label,
}: {
  plot: Plot;
  timeline: Timeline;
  zone: string;
  label: string;
}) {
  const box = useRef<HTMLDivElement>(null);
  const readout = useRef<HTMLParagraphElement>(null);
  useEffect(() => {
    const [host, caption] = [box.current, readout.current];
    if (!host || !caption) return;
    const { fromMs, toMs, bucketMs } = timeline;
    const startsMs = Array.from({ length: (toMs - fromMs) / bucketMs }, (_, i) => fromMs + i * bucketMs);
    const buckets = new Map(timeline.buckets.map((bucket) => [bucket.startMs, bucket]));
    const { height, lines, range, tickLabel } = plot;
    const showReadout = ({ cursor: { idx } }: uPlot) => {
      const startMs = startsMs[idx ?? -1];
      const bucket = buckets.get(startMs);
      caption.textContent = startMs
        ? `${dateAndTime(startMs, zone)}: ${bucket ? plot.describe(bucket) : "no summary received"}`
        : "";
    };
    const chart = new uPlot(
      {
        width: host.clientWidth,
        height,
        padding: [8, 20, 0, 0],
        legend: { show: false },
        cursor: { y: false, points: { show: false }, drag: { x: false }, sync: { key: "time" } },
        tzDate: (seconds) => uPlot.tzDate(new Date(seconds * SECOND_MS), zone),
        scales: { x: { range: [fromMs / SECOND_MS, toMs / SECOND_MS] }, y: { range } },
        axes: [
          { ...AXIS, space: 80, size: 38, values: TIME_LABELS },
          { ...AXIS, size: AXIS_WIDTH, space: 28, values: tickLabel && ((_, ticks) => ticks.map(tickLabel)) },
        ],
        series: [{}, ...lines],
        hooks: { setCursor: [showReadout] },
      },
      [
        startsMs.map((ms) => (ms + bucketMs / 2) / SECOND_MS),
        ...lines.map(({ read }) => startsMs.map((ms) => read(buckets.get(ms)) ?? null)),
      ],
      host,
    );
    const resizing = new ResizeObserver(() => chart.setSize({ width: host.clientWidth, height }));
    resizing.observe(host);
    return () => {
      resizing.disconnect();
      chart.destroy();
    };
  }, [plot, timeline, zone]);
  return (
    <>
      <div ref={box} class="chart" role="img" aria-label={label} style={{ height: plot.height }} />
      <p ref={readout} class="readout" />
    </>
  );
}
