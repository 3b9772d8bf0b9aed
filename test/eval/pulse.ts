import { join } from "node:path";
import { bisectCenter, greatest, mean, median, pairs, range, sum } from "d3-array";
import { analyzeFile } from "../../device/analyze/analyze.ts";
import { Models } from "../../device/perception/models.ts";
import { readTable } from "../../device/training/datasets/table.ts";

const TOLERANCE_S = 0.15;

/** Settings were chosen on the odd-numbered people, so only the even-numbered ones are reported. */
export const isReported = (subject) => Number(subject.match(/\d+/)[0]) % 2 === 0;

export async function evaluatePulse(dataDir) {
  const rest = await scorePulse(dataDir, "bidmc", isReported);
  const running = await scorePulse(dataDir, "troika", isReported);
  return [
    {
      name: `At rest (BIDMC, ${rest.records} records): heart-rate error, bpm`,
      value: rest.errorBpm,
      atMost: 0.45,
      baseline: "HeartPy 0.51",
    },
    { name: "  windows answered, %", value: 100 * rest.answered, atLeast: 95 },
    { name: "  beat F1, %", value: 100 * rest.f1, atLeast: 98, baseline: "NeuroKit2 98.9" },
    { name: "  RMSSD error, ms", value: rest.errorMs, atMost: 9, baseline: "HeartPy 11.3" },
    { name: "  minutes answered, %", value: 100 * rest.minutesAnswered, atLeast: 80 },
    {
      name: `Running (TROIKA, ${running.records} records): heart-rate error, bpm`,
      value: running.errorBpm,
      atMost: 5,
      baseline: "HeartPy 15.3",
    },
    { name: "  windows answered, %", value: 100 * running.answered },
  ];
}

/** The scoring of the data's own README, on what `analyze` gives. */
export async function scorePulse(dataDir, set, chosen) {
  const folder = join(dataDir, "pulse/reference");
  const records = readTable(join(folder, "index.csv")).filter((row) => row.set === set && chosen(row.subject));
  const [f1s, rateErrors, variabilityErrors] = [[], [], []];
  for (const { record, fs_hz } of records) {
    const path = join(folder, set, record);
    const { pulse } = await analyzeFile(`${path}.ppg.csv.gz`, new Models(), { rateHz: Number(fs_hz) });
    const windows = readTable(`${path}.windows.csv`);
    const isValid = (timeS) => windows[Math.floor(timeS / 10)]?.valid === "1";
    const reference = readTable(`${path}.beats.csv`).map((row) => Number(row.r_peak_s));
    const validReference = reference.filter(isValid);

    const lagS = greatest(range(0, 1.005, 0.01), (lag) => {
      const distances = matches(
        validReference,
        pulse.beats.map((beat) => beat - lag),
      ).map(({ distanceS }) => distanceS);
      return distances.length - sum(distances) / 1e6;
    });
    const found = pulse.beats.map((beat) => beat - lagS).filter(isValid);
    const hits = new Set(matches(validReference, found).map(({ at }) => at)).size;
    if (validReference.length) f1s.push((2 * hits) / (validReference.length + found.length));

    for (const { startS, bpm } of pulse.heartRate.filter(({ startS }) => isValid(startS))) {
      const truth = 60 / mean(keptIntervals(reference, startS, 10));
      rateErrors.push(bpm === null ? null : Math.abs(bpm - truth));
    }
    for (const { startS, rmssdMs } of pulse.variability) {
      if (!range(startS, startS + 60, 10).every(isValid)) continue;
      const squares = pairs(keptIntervals(reference, startS, 60), (a, b) => (a && b ? (b - a) ** 2 : null));
      variabilityErrors.push(rmssdMs === null ? null : Math.abs(rmssdMs - 1000 * Math.sqrt(mean(squares))));
    }
  }
  const answered = (errors) => mean(errors, (error) => Number(error !== null));
  return {
    records: records.length,
    f1: mean(f1s),
    errorBpm: mean(rateErrors),
    answered: answered(rateErrors),
    errorMs: mean(variabilityErrors),
    minutesAnswered: answered(variabilityErrors),
  };
}

function matches(reference, found) {
  return reference
    .map((beat) => {
      const at = bisectCenter(found, beat);
      return { at, distanceS: Math.abs(found[at] - beat) };
    })
    .filter(({ distanceS }) => distanceS <= TOLERANCE_S);
}

/** With null in place of each interval that is more than 30% from the median. */
function keptIntervals(beats, startS, lengthS) {
  const intervals = pairs(
    beats.filter((beat) => beat >= startS && beat < startS + lengthS),
    (a, b) => b - a,
  );
  const typical = median(intervals);
  return intervals.map((interval) => (Math.abs(interval - typical) <= 0.3 * typical ? interval : null));
}
