import { extent, mean, nice, range, ticks } from "d3-array";
import { round } from "../../shared/numbers.ts";
import { COLUMNS, type Moment } from "./timeline.ts";

const MOST_POINTS = 800;
const BOX = { width: 800, height: 150, left: 48, right: 16, top: 8, bottom: 24 };

/** Each plot's lines, by their labels and columns. */
const PLOTS: { title: string; lines: Record<string, string>; limits?: [number, number] }[] = [
  { title: "Expressed valence", lines: { face: "face_valence", voice: "voice_valence" }, limits: [-1, 1] },
  { title: "Expressed arousal", lines: { face: "face_arousal", voice: "voice_arousal" }, limits: [-1, 1] },
  { title: "Facial movement, pupil distances a second", lines: { face: "face_movement" } },
  { title: "Pitch, Hz", lines: { voice: "pitch_hz" } },
  { title: "Heart rate, bpm", lines: { pulse: "heart_rate_bpm" } },
  { title: "Heart-rate variability, ms", lines: { RMSSD: "rmssd_ms", SDNN: "sdnn_ms" } },
  {
    title: "Signal quality",
    lines: { face: "face_quality", voice: "voice_quality", pulse: "pulse_quality" },
    limits: [0, 1],
  },
];
const PLOTTED = ["start_s", ...PLOTS.flatMap(({ lines }) => Object.values(lines))];

type Point = Record<string, number | undefined>;

/** One file's moments as SVG. However long it is, they are averaged down to what a plot can show. */
export class Plots {
  #points: Point[] = [];
  #waiting: Point[] = [];
  #momentsPerPoint = 1;

  add(moments: Moment[]): void {
    for (const moment of moments) {
      this.#waiting.push(Object.fromEntries(PLOTTED.map((name) => [name, COLUMNS[name](moment) ?? undefined])));
      if (this.#waiting.length < this.#momentsPerPoint) continue;
      this.#points.push(meanPoint(this.#waiting.splice(0)));
      if (this.#points.length < MOST_POINTS) continue;
      this.#points = range(0, MOST_POINTS, 2).map((at) => meanPoint(this.#points.slice(at, at + 2)));
      this.#momentsPerPoint *= 2;
    }
  }

  html(): string {
    const points = this.#waiting.length > 0 ? [...this.#points, meanPoint(this.#waiting)] : this.#points;
    return points.length < 2 ? "" : PLOTS.map((plot) => figureOf(plot, points)).join("");
  }
}

function meanPoint(points: Point[]): Point {
  return Object.fromEntries(PLOTTED.map((name) => [name, mean(points, (point) => point[name])]));
}

function figureOf({ title, lines, limits }: (typeof PLOTS)[number], points: Point[]): string {
  const drawn = Object.entries(lines).filter(([, column]) => points.some((point) => point[column] !== undefined));
  if (drawn.length === 0) return "";
  const [least = 0, most = 0] = extent(drawn.flatMap(([, column]) => points.flatMap((point) => point[column] ?? [])));
  const [low, high] = limits ?? nice(0.95 * least, 1.05 * most || 1, 3);
  const lastS = points[points.length - 1].start_s ?? 1;
  const [unit, unitS] = lastS > 3 * 3600 ? ["h", 3600] : lastS > 180 ? ["min", 60] : ["s", 1];
  const x = (timeS = 0) => round(BOX.left + (timeS / lastS) * (BOX.width - BOX.left - BOX.right), 1);
  const y = (value: number) =>
    round(BOX.top + ((high - value) / (high - low)) * (BOX.height - BOX.top - BOX.bottom), 1);

  const grid = ticks(low, high, 3).map(
    (value) =>
      `<path class="grid" d="M${x(0)} ${y(value)}H${x(lastS)}"/><text x="${BOX.left - 6}" y="${y(value) + 4}" text-anchor="end">${value}</text>`,
  );
  const times = ticks(0, lastS / unitS, 6).map(
    (time) => `<text x="${x(time * unitS)}" y="${BOX.height - 4}" text-anchor="middle">${time} ${unit}</text>`,
  );
  const paths = drawn.map(([label, column]) => {
    // A gap breaks the line, and `h0` leaves a dot where a point stands alone.
    const steps = points.map(({ start_s, [column]: value }, i) =>
      value === undefined
        ? ""
        : points[i - 1]?.[column] === undefined
          ? `M${x(start_s)} ${y(value)}h0`
          : `L${x(start_s)} ${y(value)}`,
    );
    return `<path class="line ${label}" d="${steps.join("")}"/>`;
  });
  const key = drawn.map(([label]) => `<span class="key ${label}">${label}</span>`).join("");
  const svg = `<svg viewBox="0 0 ${BOX.width} ${BOX.height}" role="img" aria-label="${title} over time">${[...grid, ...times, ...paths].join("")}</svg>`;
  return `<figure><figcaption>${title}${key}</figcaption>${svg}</figure>\n`;
}
