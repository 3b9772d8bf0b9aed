import { join } from "node:path";
import { deviation, group, mean, median } from "d3-array";
import { readDiary } from "../../device/analyze/diary.ts";
import { followMood } from "../../device/analyze/mood.ts";
import { DEFAULT_SETTINGS, withoutMetaLearning } from "../../device/mind/settings.ts";

const STUDIES = ["covidaffect", "kossakowski", "lifesnaps", "rowland"];
const FIRST_SCORED = 10;

/** Settings were chosen on the even-numbered people, so only the odd-numbered ones are reported. */
export const isReported = (person) => Number(person.slice(1)) % 2 === 1;

export async function evaluateMind(dataDir) {
  const studies = await readStudies(dataDir, isReported);
  const ours = scorePredictions(studies, mindPredictor(DEFAULT_SETTINGS));
  const fixed = scorePredictions(studies, mindPredictor(withoutMetaLearning(DEFAULT_SETTINGS)));
  const baseline = scorePredictions(studies, meanPlusAr1);
  const rivals = (key) => `mean + AR(1) ${baseline[key].toFixed(3)}, no meta-learning ${fixed[key].toFixed(3)}`;
  const slower = reportsToFollowDrop(studies, withoutMetaLearning(DEFAULT_SETTINGS));
  return [
    {
      name: `Next self-report (${studies.flat().length} people): RMSE`,
      value: ours.rmse,
      atMost: baseline.rmse,
      baseline: rivals("rmse"),
      decimals: 3,
    },
    {
      name: "  log score",
      value: ours.logScore,
      atLeast: baseline.logScore,
      baseline: rivals("logScore"),
      decimals: 3,
    },
    { name: "  inside the 90% interval, %", value: 100 * ours.covered, atLeast: 87, atMost: 93 },
    {
      name: "Reports to follow an injected lasting drop, median",
      value: reportsToFollowDrop(studies, DEFAULT_SETTINGS),
      atMost: slower,
      baseline: `no meta-learning ${slower}`,
    },
  ];
}

/** For each study, each person's reports. */
export async function readStudies(dataDir, chosen) {
  const diaries = await Promise.all(STUDIES.map((study) => readDiary(join(dataDir, "mood", study, "mood.csv"))));
  return diaries
    .map((reports) => [
      ...group(
        reports.filter(({ person }) => chosen(person)),
        ({ person }) => person,
      ).values(),
    ])
    .filter((people) => people.length > 0);
}

export const mindPredictor = (settings) => (reports) => followMood(reports, settings).map(({ predicted }) => predicted);

/** Pooled within a study, then the plain mean of the studies. */
export function scorePredictions(studies, predict) {
  const errors = studies.map((people) =>
    people.flatMap((reports) =>
      predict(reports)
        .map(({ valence, variance }, i) => ({ squared: (reports[i].valence - valence) ** 2, variance }))
        .slice(FIRST_SCORED),
    ),
  );
  const overall = (score) => mean(errors, (study) => mean(study, score));
  return {
    rmse: mean(errors, (study) => Math.sqrt(mean(study, ({ squared }) => squared))),
    logScore: overall(({ squared, variance }) => -0.5 * (Math.log(2 * Math.PI * variance) + squared / variance)),
    covered: overall(({ squared, variance }) => Number(squared <= 1.645 ** 2 * variance)),
  };
}

/** Lowers the second half of each long series by two SDs, and counts reports until mood has made 80% of the move. */
export function reportsToFollowDrop(studies, settings) {
  const long = studies.flat().filter((reports) => reports.length >= 100);
  return median(long, (reports) => {
    const half = Math.floor(reports.length / 2);
    const drop = 2 * deviation(reports, ({ valence }) => valence);
    const lowered = reports.map((report, i) => (i < half ? report : { ...report, valence: report.valence - drop }));
    const [unchanged, changed] = [reports, lowered].map((series) => followMood(series, settings).slice(half));
    const at = changed.findIndex(({ mood }, i) => unchanged[i].mood.valence - mood.valence >= 0.8 * drop);
    return at < 0 ? changed.length : at + 1;
  });
}

/** The best baseline of the data's own README. */
function meanPlusAr1(reports) {
  let [total, cross, squares, squaredErrors] = [0, 0, 0, 0];
  return reports.map(({ valence }, i) => {
    const level = i && total / i;
    const last = i && reports[i - 1].valence - level;
    const carry = Math.min(0.95, Math.max(0, (0.135 + cross) / (0.45 + squares)));
    const predicted = { valence: level + carry * last, variance: Math.max(0.0025, (0.45 + squaredErrors) / (4 + i)) };
    if (i > 0) squaredErrors += (valence - predicted.valence) ** 2;
    total += valence;
    cross += last * (valence - level);
    squares += last * last;
    return predicted;
  });
}
