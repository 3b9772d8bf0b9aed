import { extent, mean } from "d3-array";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { signed } from "../../shared/numbers.ts";
import { type Person, RANGES, type RangeName, type Timeline } from "../../shared/views.ts";
import { personPath, useApi } from "./api.ts";
import { Chart, type Plot } from "./chart.tsx";
import { CoverageStrips } from "./coverage.tsx";
import { Labels, SimulationNotice } from "./labels.tsx";
import { AROUSAL, HEART_RATE, VALENCE } from "./plots.ts";
import { ago, dateAndTime, intervalText } from "./words.ts";

export function PersonPage({ id }: { id: string }) {
  const [range, setRange] = useState<RangeName>("all");
  const { data: person, problem } = useApi<Person>(personPath(id));
  const timeline = useApi<Timeline>(`${personPath(id)}/timeline?range=${range}`);
  const latest = person?.latest;
  return (
    <>
      {(problem ?? timeline.problem) && <p role="alert">{problem ?? timeline.problem}</p>}
      {person?.simulated && <SimulationNotice />}
      <a href="/#">← People</a>
      {person && (
        <div class="heading">
          <div>
            <h1>{person.id}</h1>
            <Labels person={person} />
          </div>
          {latest && (
            <nav class="ranges" aria-label="Time shown">
              {RANGES.map((name) => (
                <button type="button" key={name} aria-pressed={name === range} onClick={() => setRange(name)}>
                  {name}
                </button>
              ))}
            </nav>
          )}
        </div>
      )}
      {person && !latest && <p class="card">No summary has arrived from this person's device yet.</p>}
      {latest && timeline.data && <Charts timeline={timeline.data} latest={latest} />}
    </>
  );
}

function Charts({ timeline, latest }: { timeline: Timeline; latest: NonNullable<Person["latest"]> }) {
  const { zone, startMs, calibrated } = latest;
  const { buckets, fromMs, toMs } = timeline;
  const section = (title: string, plot: Plot, sentence: string | undefined, notes?: ComponentChildren) => (
    <section class="card">
      <h2>{title}</h2>
      <p>{sentence ?? "No observation in this period."}</p>
      {sentence && <Chart plot={plot} timeline={timeline} zone={zone} label={`${title}: ${sentence}`} />}
      {sentence && notes}
    </section>
  );
  const course = (level: "mood" | "moodArousal") => {
    const estimates = buckets.flatMap((bucket) => bucket[level] ?? []);
    const last = estimates.at(-1);
    return (
      last &&
      `From ${signed(estimates[0].mean)} at the start of this period to ${signed(last.mean)} (90% interval ${intervalText(last)}).`
    );
  };
  const rates = buckets.flatMap(({ heartRateBpm }) => heartRateBpm ?? []);
  const [lowest, highest] = extent(rates).map((bpm) => bpm?.toFixed(0));
  return (
    <>
      <p class="quiet">
        {dateAndTime(fromMs, zone)} to {dateAndTime(toMs, zone)}, {zone} time. Last summary {ago(startMs)}.
      </p>
      {section(
        "Estimated mood, from unpleasant (-1) to pleasant (+1)",
        VALENCE,
        course("mood"),
        <>
          <ul class="key">
            <li class="slow">Mood, over days</li>
            <li class="band">Its 90% interval</li>
            <li class="fast">Affect, over hours</li>
          </ul>
          {!calibrated && (
            <p class="quiet">
              Uncalibrated: no self-report anchors this curve. It follows what face and voice express, which may not be
              what the person feels.
            </p>
          )}
        </>,
      )}
      {section("Estimated arousal, from calm (-1) to activated (+1)", AROUSAL, course("moodArousal"))}
      {section(
        "Heart rate",
        HEART_RATE,
        lowest && `${mean(rates)?.toFixed(0)} beats a minute on average, from ${lowest} to ${highest}.`,
      )}
      <section class="card">
        <h2>Coverage</h2>
        <CoverageStrips timeline={timeline} zone={zone} />
      </section>
    </>
  );
}
