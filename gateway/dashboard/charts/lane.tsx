// A lane is one row on the shared time axis: a title, a sentence, a drawing, and words for the moment under the pointer.
import type { ScaleLinear } from "d3-scale";
import { area, line } from "d3-shape";
import type { ComponentChildren } from "preact";
import type { Bucket } from "../../../shared/views.ts";

export type Scale = ScaleLinear<number, number>;
export type Read = (bucket: Bucket) => number | undefined;

export interface Lane {
  title: string;
  sentence: string;
  height: number;
  /** With none, the drawing gets a scale from 0 to 1. */
  axis?: { domain: [number, number]; ticks: number[]; label(value: number): string };
  key?: ComponentChildren;
  /** With none there is nothing to show, and the sentence says so. */
  draw?(x: Scale, y: Scale): ComponentChildren;
  describe?(bucket: Bucket | undefined, atMs: number, reachMs: number): string | undefined;
}

export const middleMs = ({ startMs, endMs }: Bucket) => (startMs + endMs) / 2;

/** Stretches of buckets that have a value and touch, so that nothing is drawn across a gap. */
export function runsOf(buckets: Bucket[], read: Read): Bucket[][] {
  const runs: Bucket[][] = [];
  for (const bucket of buckets.filter((each) => read(each) !== undefined)) {
    const last = runs.at(-1)?.at(-1);
    // A journey can leave some hours between one day and the next.
    if (last && bucket.startMs - last.endMs < (bucket.endMs - bucket.startMs) / 2) runs[runs.length - 1].push(bucket);
    else runs.push([bucket]);
  }
  return runs;
}

interface Drawn {
  buckets: Bucket[];
  x: Scale;
  y: Scale;
  colour: string;
}

/** A value with no neighbour is a dot. */
export function Curve({ buckets, x, y, colour, read, width = 1.6 }: Drawn & { read: Read; width?: number }) {
  const path = line<Bucket>(
    (bucket) => x(middleMs(bucket)),
    (bucket) => y(read(bucket) ?? 0),
  );
  const runs = runsOf(buckets, read);
  const lone = runs.filter((run) => run.length === 1);
  return (
    <>
      {lone.length > 0 && <path class="curve" d={lone.map(path).join("")} stroke={colour} stroke-width={width + 1.6} />}
      <path class="curve" d={runs.map(path).join("")} stroke={colour} stroke-width={width} />
    </>
  );
}

/** Each run is filled out to its ends, so that a lone estimate shows its interval too. */
export function Band({ buckets, x, y, colour, read }: Drawn & { read(bucket: Bucket): [number, number] | undefined }) {
  const path = area<[number, Bucket]>(
    ([ms]) => x(ms),
    ([, bucket]) => y(read(bucket)?.[0] ?? 0),
    ([, bucket]) => y(read(bucket)?.[1] ?? 0),
  );
  const outlines = runsOf(buckets, (bucket) => read(bucket)?.[0]).map((run) => {
    const [first, last] = [run[0], run[run.length - 1]];
    return path([
      [first.startMs, first],
      ...run.map((bucket): [number, Bucket] => [middleMs(bucket), bucket]),
      [last.endMs, last],
    ]);
  });
  return <path d={outlines.join("")} fill={colour} opacity="0.16" />;
}
