import { range } from "d3-array";
import { round } from "../../shared/numbers.ts";
import { DAY_MS } from "../../shared/time.ts";
import { type Followed, intervalOf } from "./mood.ts";

export const MAX_PLOTTED_PEOPLE = 250;
const [WIDTH, LEFT, RIGHT] = [900, 50, 860];
const [KEY_HEIGHT, PANEL_HEIGHT, TOP, BOTTOM] = [30, 220, 30, 190];
const MAX_POINTS = 3000;
/** Mood is not drawn across a longer silence. */
const GAP_MS = 4 * DAY_MS;
const STYLE = `text{font:12px sans-serif;fill:#333}.name{font-weight:bold;font-size:14px}.grid{stroke:#ddd}
.band{fill:#0b6ea8;fill-opacity:.18;stroke:#0b6ea8;stroke-opacity:.18}.mood{fill:none;stroke:#0b6ea8;stroke-width:2}
.mood,.reports{stroke-linecap:round;stroke-linejoin:round}.reports{stroke:#555;stroke-opacity:.55;stroke-width:3.5}`;

const escaped = (text: string) =>
  text.replace(/[\p{Cc}\ufffe\uffff]/gu, " ").replace(/[<>&]/g, (sign) => `&#${sign.charCodeAt(0)};`);

/** An SVG with one panel for each person, whose reports are in time order. */
export function plotMood(people: Followed[][]): string {
  const height = KEY_HEIGHT + PANEL_HEIGHT * people.length;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}">`,
    `<title>Self-reported valence and estimated mood</title><style>${STYLE}</style>`,
    `<rect width="${WIDTH}" height="${height}" fill="#fff"/>`,
    `<text x="${LEFT}" y="20">Dots: self-reported valence, from -1 (unpleasant) to +1. Line and band: mood, with its 90% interval.</text>`,
    ...people.map((steps, i) => `<g transform="translate(0 ${KEY_HEIGHT + i * PANEL_HEIGHT})">${panel(steps)}</g>`),
    "</svg>\n",
  ].join("\n");
}

function panel(all: Followed[]): string {
  const fromMs = Math.floor(all[0].report.time.ms / DAY_MS) * DAY_MS;
  const days = Math.floor((all[all.length - 1].report.time.ms - fromMs) / DAY_MS) + 1;
  const x = (ms: number) => round(LEFT + ((RIGHT - LEFT) * (ms - fromMs)) / (days * DAY_MS), 1);
  const y = (valence: number) => round(TOP + ((BOTTOM - TOP) * (1 - valence)) / 2, 1);
  const point = ({ report }: Followed, valence: number) => `${x(report.time.ms)} ${y(valence)}`;

  const runs: Followed[][] = [];
  const stride = Math.ceil(all.length / MAX_POINTS);
  for (const [i, step] of all.entries()) {
    if (i === 0 || step.report.time.ms - all[i - 1].report.time.ms > GAP_MS) runs.push([step]);
    else if (i % stride === 0) runs[runs.length - 1].push(step);
  }
  const edge = (run: Followed[], side: number) => run.map((step) => point(step, intervalOf(step.line.mood)[side]));
  const path = (name: string, parts: string[]) => `<path class="${name}" d="${parts.join("")}"/>`;
  const levels = [-1, 0, 1].map(
    (level) =>
      `<path class="grid" d="M${LEFT} ${y(level)}H${RIGHT}"/><text x="${LEFT - 8}" y="${y(level) + 4}" text-anchor="end">${level > 0 ? "+1" : level}</text>`,
  );
  const dates = range(0, days + 1, Math.ceil(days / 7)).map((day) => {
    const ms = fromMs + day * DAY_MS;
    return `<path class="grid" d="M${x(ms)} ${TOP}V${BOTTOM}"/><text x="${x(ms)}" y="${BOTTOM + 16}" text-anchor="middle">${new Date(ms).toISOString().slice(0, 10)}</text>`;
  });
  const bands = runs.map((run) => `M${[...edge(run, 0), ...edge(run, 1).reverse()].join("L")}Z`);
  const dots = runs.flat().map((step) => `M${point(step, step.report.valence)}h0`);
  const curves = runs.map((run) => `M${run.map((step) => point(step, step.line.mood.valence)).join("L")}h0`);
  const name = `<text class="name" x="${LEFT}" y="20">${escaped(all[0].report.person)}</text>`;
  return [name, ...levels, ...dates, path("band", bands), path("reports", dots), path("mood", curves)].join("\n");
}
