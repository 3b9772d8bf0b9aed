import { group, mean, range } from "d3-array";
import { clamp, INTERVAL_90, signed } from "../../shared/numbers.ts";
import type { Terminal } from "../../shared/terminal.ts";
import { DEFAULT_SETTINGS, withoutMetaLearning } from "../mind/settings.ts";
import { type Report, readDiary } from "./diary.ts";
import { followMood, type MoodLine } from "./mood.ts";

const LINES_PER_WRITE = 1000;
const CURVE_WIDTH = 40;
const BARS = "▁▂▃▄▅▆▇█";

export async function runMood(
  file: string,
  options: { json?: boolean; metaLearning: boolean },
  terminal: Terminal,
): Promise<void> {
  const reports = await readDiary(file);
  const settings = options.metaLearning ? DEFAULT_SETTINGS : withoutMetaLearning(DEFAULT_SETTINGS);
  const lines = followMood(reports, settings, (done) => terminal.progress(`Report ${done} of ${reports.length}`));
  if (options.json) {
    for (const first of range(0, lines.length, LINES_PER_WRITE)) {
      await terminal.print(
        lines
          .slice(first, first + LINES_PER_WRITE)
          .map((line) => `${JSON.stringify(line)}\n`)
          .join(""),
      );
    }
    return;
  }
  const steps = reports
    .map((report, i) => ({ report, line: lines[i] }))
    .sort((a, b) => a.report.time.ms - b.report.time.ms);
  for (const [person, own] of group(steps, ({ report }) => report.person))
    await terminal.print(describePerson(person, own));
}

function describePerson(person: string, steps: { report: Report; line: MoodLine }[]): string {
  const [first, last] = [steps[0].line, steps[steps.length - 1].line];
  const reach = INTERVAL_90 * Math.sqrt(last.mood.variance);
  const [low, high] = [-reach, reach].map((side) => signed(clamp(last.mood.valence + side, -1, 1)));
  const width = Math.min(CURVE_WIDTH, steps.length);
  const curve = range(width).map((column) => {
    const { valence } = steps[Math.floor(((column + 1) * steps.length) / width) - 1].line.mood;
    return BARS[Math.round(((valence + 1) / 2) * (BARS.length - 1))];
  });
  const squaredError = mean(steps, ({ report, line }) => (report.valence - line.predicted.valence) ** 2) ?? 0;
  return [
    `${person}: ${steps.length} ${steps.length === 1 ? "report" : "reports"}, ${first.time.slice(0, 10)} to ${last.time.slice(0, 10)}`,
    `  Mood by report, -1 to +1  ${curve.join("")}`,
    `  Mood at the end           ${signed(last.mood.valence)} (90% interval ${low} to ${high})`,
    `  Prediction error (RMS)    ${Math.sqrt(squaredError).toFixed(2)}\n`,
  ].join("\n");
}
