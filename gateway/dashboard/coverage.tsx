import { greatest, rollups, sum } from "d3-array";
import { GAP_CAUSES } from "../../shared/gaps.ts";
import { SECOND_MS } from "../../shared/time.ts";
import { SENSES, type Sense, type Timeline } from "../../shared/views.ts";
import { dateAndTime, percent } from "./words.ts";

const NAMES: Record<Sense, string> = { face: "Face", speech: "Speech", pulse: "Pulse" };

/** For each sense, a strip on the charts' time axis: a bar for the time observed, over a colour for the cause of the rest. */
export function CoverageStrips({ timeline, zone }: { timeline: Timeline; zone: string }) {
  const causes = new Set(
    timeline.buckets.flatMap(({ coverage }) => SENSES.flatMap((sense) => coverage[sense].gap ?? [])),
  );
  return (
    <>
      {SENSES.map((sense) => (
        <Strip key={sense} sense={sense} timeline={timeline} zone={zone} />
      ))}
      <ul class="key">
        <li class="observed">Observed</li>
        {[...causes].sort().map((cause) => (
          <li key={cause} class={cause}>
            {GAP_CAUSES[cause]}
          </li>
        ))}
        <li class="no-summary">No summary received (device off or offline)</li>
      </ul>
    </>
  );
}

function Strip({
  sense,
  timeline: { fromMs, toMs, bucketMs, buckets },
  zone,
}: {
  sense: Sense;
  timeline: Timeline;
  zone: string;
}) {
  const share = (seconds: number, ofMs = bucketMs) => Math.min(1, (seconds * SECOND_MS) / ofMs);
  const observedS = sum(buckets, ({ coverage }) => coverage[sense].seconds);
  const missing = rollups(
    buckets,
    (same) => sum(same, ({ summarisedSeconds, coverage }) => summarisedSeconds - coverage[sense].seconds),
    ({ coverage }) => GAP_CAUSES[coverage[sense].gap ?? "no-sensor"].toLowerCase(),
  );
  missing.push([
    "no summary received",
    (toMs - fromMs) / SECOND_MS - sum(buckets, ({ summarisedSeconds }) => summarisedSeconds),
  ]);
  const observed = share(observedS, toMs - fromMs);
  const rest = observed < 0.99 ? `; the rest is mostly "${greatest(missing, ([, seconds]) => seconds)?.[0]}"` : "";
  return (
    <div class="strip">
      <p>
        <strong>{NAMES[sense]}</strong> {percent(observed)} of the time{rest}
      </p>
      <svg
        class="no-summary"
        viewBox={`0 0 ${(toMs - fromMs) / bucketMs} 1`}
        preserveAspectRatio="none"
        aria-hidden="true"
      >
        {buckets.map(
          ({
            startMs,
            summarisedSeconds,
            coverage: {
              [sense]: { seconds, gap },
            },
          }) => {
            const bar = (height: number) => ({ x: (startMs - fromMs) / bucketMs, y: 1 - height, width: 1, height });
            return (
              <g key={startMs}>
                <title>{`${dateAndTime(startMs, zone)}: ${percent(share(seconds))} observed. ${gap ? GAP_CAUSES[gap] : ""}`}</title>
                <rect {...bar(share(summarisedSeconds))} class={gap ?? "observed"} />
                <rect {...bar(share(seconds))} class="observed" />
              </g>
            );
          },
        )}
      </svg>
    </div>
  );
}
