import { median } from "d3-array";
import { badFile, cutOff, tooLong } from "../files/file.ts";
import { looksNumeric, numberReader } from "../files/numbers.ts";
import { openTable, type Row, type Table } from "../files/table.ts";
import { timeReader } from "../files/times.ts";
import { MAX_RECORDING_DAYS, MAX_RECORDING_S, PULSE_RATE_HZ } from "./limits.ts";
import type { PulseSamples } from "./samples.ts";

/** Best first. `hr` is what HeartPy's examples call the waveform. */
const SIGNAL_COLUMNS = ["ppg", "bvp", "pleth", "ir", "pulse", "green", "red", "r", "g", "signal", "value", "hr"];
const TIME_COLUMN = /^(t|time|timer|timestamps?|datetime|date_time|elapsed|seconds|ms|millis)(_|$)/;
const MOTION_COLUMNS = ["acc_x", "acc_y", "acc_z"];

type Clock = (row: Row, index: number) => number;

/** Streams a pulse waveform from a table. `rateHz` is used only when the file does not tell its own times. */
export async function* readPulseFile(path: string, rateHz?: number): AsyncGenerator<PulseSamples> {
  const table = await openTable(path, (names) => signalColumn(names) >= 0);
  const { header = [] } = table;
  const signalAt = table.header ? signalColumn(header) : 0;
  const { firstLine, statedRateHz } = table.header
    ? { firstLine: 0, statedRateHz: undefined }
    : bareColumn(path, table);
  const timeAt = header.findIndex((name) => TIME_COLUMN.test(name));
  const motionAt = MOTION_COLUMNS.map((name) => header.indexOf(name));
  const hasMotion = !motionAt.includes(-1);
  const read = sampleReader(path, table, "a sample");
  if (table.sample.length < 2) throw badFile(path, "it holds no samples", "Copy or record it again");
  const clock = timeAt >= 0 ? columnClock(path, table, timeAt) : steadyClock(path, statedRateHz ?? rateHz);
  const cellsNeeded = 1 + Math.max(signalAt, timeAt, ...motionAt);

  let index = 0;
  let lastS = 0;
  for await (const rows of table.rows) {
    const chunk: Required<PulseSamples> = { timesS: [], values: [], accelerations: [] };
    for (const row of rows) {
      const { cells, line } = row;
      if (line < firstLine) continue;
      if (cells.length < cellsNeeded) throw cutOff(path, `line ${line} has too few columns`);
      const timeS = clock(row, index++);
      if (!(timeS >= lastS))
        throw badFile(
          path,
          `time is missing or goes back at line ${line}`,
          "Sort the rows by time, or split the file there",
        );
      if (timeS > MAX_RECORDING_S) throw tooLong(path, MAX_RECORDING_DAYS);
      lastS = timeS;
      chunk.timesS.push(timeS);
      chunk.values.push(read(cells[signalAt], line));
      if (hasMotion) chunk.accelerations.push(Math.hypot(...motionAt.map((at) => read(cells[at], line))));
    }
    yield hasMotion ? chunk : { timesS: chunk.timesS, values: chunk.values };
  }
}

function sampleReader(path: string, { sample, separator }: Table, what: string) {
  const cells = sample.flatMap((row) => row.cells);
  return numberReader(path, what, cells, separator);
}

function signalColumn(names: string[]): number {
  const found = SIGNAL_COLUMNS.map((wanted) => names.findIndex((name) => name.split("_")[0] === wanted));
  return found.find((at) => at >= 0) ?? -1;
}

/** A file with no header that we know must be one column of numbers, under any titles. */
function bareColumn(path: string, { sample }: Table): { firstLine: number; statedRateHz?: number } {
  const first = sample.findIndex(({ cells }) => looksNumeric(cells[0]));
  if (first < 0) {
    throw badFile(path, "it has no pulse column", 'Give one number a line, or a header that names the waveform "ppg"');
  }
  // An Empatica export opens with its Unix start time and its rate.
  const [start, rate, next] = sample.slice(first, first + 3).map(({ cells }) => Number(cells[0]));
  if (start > 1e9 && rate < 1e4 && next < 1e6) return { firstLine: sample[first + 2].line, statedRateHz: rate };
  return { firstLine: sample[first].line };
}

function steadyClock(path: string, rateHz: number | undefined): Clock {
  if (rateHz === undefined)
    throw badFile(path, "it has no time column", "Say how many samples it has a second, with --rate");
  if (rateHz < PULSE_RATE_HZ.min) throw wrongRate(path, rateHz);
  return (_, index) => index / rateHz;
}

function columnClock(path: string, table: Table, at: number): Clock {
  const { sample, header } = table;
  const cells = sample.map((row) => row.cells[at] ?? "");
  const readNumber = sampleReader(path, table, "its time");
  const readTime = timeReader(path, cells);
  const read = looksNumeric(cells[0])
    ? (row: Row) => readNumber(row.cells[at], row.line)
    : (row: Row) => readTime(row.cells[at], row.line).ms;

  // Stamps are often coarser than the samples, so measure over several.
  const stamps = sample.slice(0, 200).map(read);
  const stride = Math.min(8, stamps.length - 1);
  const step = (median(stamps.slice(stride), (stamp, i) => stamp - stamps[i]) ?? 0) / stride;
  const named = /(^|_)(s|sec|seconds)$/.test(header?.[at] ?? "")
    ? 1
    : /(^|_)(ms|millis)$/.test(header?.[at] ?? "")
      ? 1e3
      : 0;
  // The allowed rates span less than a factor of 1,000, so at most one unit fits.
  const units = looksNumeric(cells[0]) ? (named ? [named] : [1, 1e3, 1e6, 1e9]) : [1e3];
  const perSecond = units.find((unit) => unit / step >= PULSE_RATE_HZ.min && unit / step <= PULSE_RATE_HZ.max);
  if (step <= 0)
    throw badFile(
      path,
      "its times do not advance from sample to sample",
      "Save finer times, or drop that column and use --rate",
    );
  if (!perSecond) throw wrongRate(path, units[0] / step);
  return (row) => (read(row) - stamps[0]) / perSecond;
}

function wrongRate(path: string, rateHz: number) {
  const cause = `it has ${Number(rateHz.toPrecision(3))} samples a second`;
  return badFile(
    path,
    cause,
    `Give a pulse waveform with ${PULSE_RATE_HZ.min} to ${PULSE_RATE_HZ.max} samples a second`,
  );
}
