// Simulated people, whose true feelings are known, played through the functions that the device calls.
import { mean, range, rollups, sum } from "d3-array";
import { attend } from "../../device/mind/attention.ts";
import { affectSum, estimate, MOOD_SUM } from "../../device/mind/levels.ts";
import { initialMind } from "../../device/mind/mind.ts";
import { DEFAULT_SETTINGS } from "../../device/mind/settings.ts";
import { takeMinute, takeReport } from "../../device/sync/summarise.ts";
import { simulateLife } from "../../provisioning/simulation/life.ts";
import { variedLife } from "../../provisioning/simulation/people.ts";
import { INTERVAL_90 } from "../../shared/numbers.ts";
import { seededRandom } from "../../shared/random.ts";
import { MINUTE_MS } from "../../shared/time.ts";

const START_MS = Date.UTC(2024, 0, 1);
export const [LEARNING_DAYS, DAYS] = [14, 21];

export function livesOf(firstSeed, count) {
  return range(firstSeed, firstSeed + count).map((seed) => variedLife(seed, DAYS));
}

/** Minutes at which they could answer, drawn at random: `perDay(day)` of them in each day. */
export function randomTimes(lived, perDay, seed) {
  const random = seededRandom(seed);
  const free = lived.filter(({ truth }) => truth.present && truth.hour >= 8 && truth.hour < 22);
  const days = rollups(
    free,
    (minutes) => minutes,
    ({ truth }) => Math.floor(truth.day),
  );
  return new Set(
    days.flatMap(([day, minutes]) => range(perDay(day)).map(() => minutes.splice(random.index(minutes.length), 1)[0])),
  );
}

/**
 * `sensing` is "room" or "worn" to let attention choose, or else a function that does.
 * `askAt` is a set of minutes; without it attention asks.
 */
export function play(
  lived,
  {
    sensing = () => ({ framesPerSecond: 5, listen: true }),
    askAt,
    answer = "report",
    settings = DEFAULT_SETTINGS,
  } = {},
) {
  let mind = initialMind(settings);
  const chooses = typeof sensing === "string";
  const [minutes, reports] = [[], []];
  for (const now of lived) {
    const when = { utcMs: START_MS + now.minute.startS * 1000, zone: "UTC" };
    let attention = { ask: false };
    if (chooses || !askAt) {
      const situation = { placement: chooses ? sensing : "room", available: { camera: true, microphone: true } };
      ({ mind, attention } = attend(mind, { ...when, ...situation, mayAsk: !askAt, questionsPerDay: 3 }));
    }
    const used = chooses ? attention : sensing();
    const taken = takeMinute(mind, now.sensedWith(used), when, settings);
    mind = taken.mind;
    if ((askAt ? askAt.has(now) : attention.ask) && now.truth.present) {
      const answered = takeReport(mind, now[answer](), { ...when, utcMs: when.utcMs + MINUTE_MS }, settings);
      mind = answered.mind;
      reports.push({ ...answered.report, day: now.truth.day });
    }
    if (now.truth.day < LEARNING_DAYS || !now.truth.awake) continue;
    // The belief is scored in minutes with no estimate too, or a sleeping camera would escape its errors.
    const { tracker } = mind.valence;
    const [affect, mood] = [estimate(tracker, affectSum(now.truth.hour)), estimate(tracker, MOOD_SUM)];
    minutes.push({ now, used, summary: taken.summary, affect, mood });
  }
  return { mind, minutes, reports };
}

export const rms = (items, error) => Math.sqrt(mean(items, (item) => error(item) ** 2));

export function scoreBeliefs({ minutes, reports }) {
  return {
    affect: rms(minutes, ({ now, affect }) => affect.mean - now.truth.valence),
    mood: rms(minutes, ({ now, mood }) => mood.mean - now.truth.mood),
    covered: mean(
      minutes,
      ({ now, affect }) => +(Math.abs(affect.mean - now.truth.valence) < INTERVAL_90 * Math.sqrt(affect.variance)),
    ),
    moodCovered: mean(
      minutes,
      ({ now, mood }) => +(Math.abs(mood.mean - now.truth.mood) < INTERVAL_90 * Math.sqrt(mood.variance)),
    ),
    frames: mean(minutes, ({ used }) => used.framesPerSecond) / 5,
    listening: mean(minutes, ({ used }) => +used.listen),
    reports: reports.length,
  };
}

/** Our error and that of the mean of the classifiers, in the minutes when either of them spoke. */
export function scoreAgainstAverage({ minutes }) {
  const rows = minutes
    .filter(({ summary }) => summary.valence !== null)
    .map(({ now: { minute, truth }, summary }) => ({
      truth,
      ours: summary.valence - truth.valence,
      plain: mean([minute.face, minute.voice], ({ expressed }) => expressed?.valence) - truth.valence,
    }));
  const over = (perDay, key) =>
    rms(
      rollups(
        rows,
        (same) => mean(same, (row) => row[key]),
        ({ truth }) => Math.floor(truth.day * perDay),
      ),
      ([, error]) => error,
    );
  return {
    ours: rms(rows, ({ ours }) => ours),
    plain: rms(rows, ({ plain }) => plain),
    oursHourly: over(24, "ours"),
    plainHourly: over(24, "plain"),
    oursDaily: over(1, "ours"),
    plainDaily: over(1, "plain"),
  };
}

/** The mean over people of each figure that `measure` gives. Each life is simulated once. */
export function overLives(lives, measure) {
  const results = lives.map((life) => measure([...simulateLife(life, 0)], life));
  const average = (parts) =>
    typeof parts[0] === "object"
      ? Object.fromEntries(Object.keys(parts[0]).map((key) => [key, average(parts.map((part) => part[key]))]))
      : mean(parts);
  return average(results);
}

export const answersOn = (reports) => (day) => sum(reports, (report) => +(Math.floor(report.day) === day));
