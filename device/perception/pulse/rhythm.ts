import { greatest, median, pairs } from "d3-array";

/** A rhythm is mended only where the typical beat is this well formed, and only at beats that are not. */
const LIKENESS = { typical: 0.85, illFormed: 0.7 };
/** In periods: the longest span that holds one interval, and the spans that hold two. */
const SPAN = { one: 1.3, two: [1.6, 2.4] };
/** In periods: how far from the middle of two intervals a beat is on time, and from where it is out of step. */
const OFFSET = { onTime: 0.15, outOfStep: 0.2 };
/** In periods after a beat: where a premature one can fall, and where an ordinary fall ends. */
const PREMATURE = { from: 0.45, to: 1.2, fallEnds: 0.7, pause: 0.6 };
/** A premature beat moves little blood, so it need only be this much steeper than the wave usually is there. */
const MIN_SHOULDER_SHARE = 0.03;

/** Uses the rhythm around a jolt or a pause to choose among the slope's peaks. It adds no beat where there is no peak. */
export function mendRhythm(upstrokes: number[], likenesses: number[], slope: Float64Array): number[] {
  if ((median(likenesses) ?? 0) < LIKENESS.typical) return upstrokes;
  const period = median(pairs(upstrokes, (a, b) => b - a)) ?? 0;
  const holdsTwo = (span: number) => span > SPAN.two[0] * period && span < SPAN.two[1] * period;
  const peaksIn = (from: number, to: number) => {
    const peaks = [];
    for (let at = Math.round(from); at < to; at++)
      if (slope[at] > slope[at - 1] && slope[at] >= slope[at + 1]) peaks.push(at);
    return peaks;
  };

  const beats: number[] = [];
  for (const [i, at] of upstrokes.entries()) {
    const before = beats.at(-1) ?? Number.NaN;
    const span = upstrokes[i + 1] - before;
    const middle = before + span / 2;
    const isJolt = likenesses[i] < LIKENESS.illFormed;
    if (isJolt && span < SPAN.one * period && likenesses[i] < likenesses[i + 1]) continue;
    const hidesBeat = isJolt && holdsTwo(span) && Math.abs(at - middle) > OFFSET.outOfStep * period;
    const onTime = hidesBeat ? peaksIn(middle - OFFSET.onTime * period, middle + OFFSET.onTime * period) : [];
    beats.push(
      greatest(
        onTime.filter((peak) => slope[peak] > 0),
        (peak) => slope[peak],
      ) ?? at,
    );
  }

  return beats.flatMap((at, i) => {
    if (!holdsTwo(beats[i + 1] - at)) return at;
    const usual = (since: number) => median(beats, (beat) => slope[beat + Math.round(since)]) ?? 0;
    const excess = (peak: number) => slope[peak] - usual(Math.min(peak - at, PREMATURE.fallEnds * period));
    const latest = Math.min(at + PREMATURE.to * period, beats[i + 1] - PREMATURE.pause * period);
    const shoulder = greatest(peaksIn(at + PREMATURE.from * period, latest), excess);
    return shoulder && excess(shoulder) > MIN_SHOULDER_SHARE * usual(0) ? [at, shoulder] : at;
  });
}
