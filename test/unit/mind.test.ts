import { mean, range } from "d3-array";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { momentOf } from "../../device/mind/evidence.ts";
import { learnerValence, regulate } from "../../device/mind/learner.ts";
import { initialMind, stepMind } from "../../device/mind/mind.ts";
import { DEFAULT_SETTINGS, withoutMetaLearning } from "../../device/mind/settings.ts";
import { seededRandom } from "../../shared/random.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../shared/time.ts";
import { minuteAt } from "../support/signals.ts";

function run(moments, settings = DEFAULT_SETTINGS, between = (state) => state) {
  let mind = initialMind(settings);
  return moments.map((moment) => {
    const { state, outcome } = stepMind(mind, { arousal: {}, ...moment }, settings);
    mind = between(state);
    return outcome.valence;
  });
}

const reports = (valences) => valences.map((report, i) => ({ atMs: i * 6 * HOUR_MS, valence: { report } }));

describe("fusion", () => {
  test("two channels count by their precisions", () => {
    const { moodPriorVariance, affectVariance, offsetVariance } = DEFAULT_SETTINGS;
    const valence = { face: { mean: 0.8, variance: 0.1 }, voice: { mean: -0.4, variance: 0.5 } };
    const [{ affect }] = run([{ atMs: 0, valence }], withoutMetaLearning(DEFAULT_SETTINGS));
    const [prior, face, voice] = [moodPriorVariance + affectVariance, 0.1 + offsetVariance, 0.5 + offsetVariance].map(
      (variance) => 1 / variance,
    );
    expect(affect.variance).toBeCloseTo(1 / (prior + face + voice), 10);
    expect(affect.mean).toBeCloseTo((0.8 * face - 0.4 * voice) / (prior + face + voice), 10);
  });

  test("an hour's shock moves affect far more than mood", () => {
    const minutes = range(3 * 1440 + 60).map((i) =>
      momentOf(i * MINUTE_MS, minuteAt(i, { valence: i < 3 * 1440 ? 0 : -0.5 })),
    );
    const { affect, mood } = run(minutes).at(-1);
    expect(affect.mean).toBeLessThan(-0.35);
    expect(mood.mean).toBeGreaterThan(affect.mean / 2);
  });

  test("a week of one unchanging face does not make the estimate sure", () => {
    const { mood } = run(range(7 * 1440).map((i) => momentOf(i * MINUTE_MS, minuteAt(i, { valence: -0.4 })))).at(-1);
    expect(Math.sqrt(mood.variance)).toBeGreaterThan(0.19);
  });

  test("a slow decline goes into mood, not into the sensor's offset", () => {
    const outcomes = run(
      range(60 * 24).map((hour) => ({
        atMs: hour * HOUR_MS,
        valence: { face: { mean: -hour / 2400, variance: 0.02 } },
      })),
    );
    expect(outcomes.at(-1).mood.mean).toBeLessThan(-0.5);
  });

  test("losing a sensor that disagreed puts no step in the mood and no jolt in free energy", () => {
    const [face, voice] = [0.4, -0.3].map((shown) => ({ mean: shown, variance: 0.25 }));
    const outcomes = run(
      range(4000).map((i) => ({ atMs: i * MINUTE_MS, valence: i < 2000 ? { face, voice } : { voice } })),
    );
    expect(outcomes.at(-1).mood.mean).toBeCloseTo(outcomes[1999].mood.mean, 1);
    expect(Math.abs(outcomes[2000].levels.mood.learnerValence)).toBeLessThan(0.001);
  });

  test("a gap widens the belief", () => {
    const [soon, late] = [HOUR_MS, 20 * DAY_MS].map((gapMs) =>
      run([...reports([0.2, 0.3, 0.1]), { atMs: 12 * HOUR_MS + gapMs, valence: {} }]).at(-1),
    );
    expect(late.mood.variance).toBeGreaterThan(soon.mood.variance + 0.005);
  });

  test("a talking mouth is weaker evidence", () => {
    const silent = minuteAt(0);
    const talking = { ...silent, voice: { ...silent.voice, seconds: 60 } };
    expect(momentOf(0, talking).valence.face.variance).toBeCloseTo(3 * momentOf(0, silent).valence.face.variance);
  });
});

describe("meta-learning", () => {
  const random = seededRandom(4);
  const drop = reports(range(220).map((i) => (i < 100 ? 0.3 : -0.3) + random.normal(0, 0.15)));

  test("learner valence is the fall in each level's own free energy", () => {
    const outcomes = run(drop);
    for (const level of ["mood", "affect"]) {
      const [before, after] = [outcomes[100].levels[level], outcomes[101].levels[level]];
      expect(after.learnerValence).toBeCloseTo(before.freeEnergy - after.freeEnergy, 12);
    }
    expect(outcomes[101].levels.mood.freeEnergy).not.toBeCloseTo(outcomes[101].levels.affect.freeEnergy, 2);
  });

  test("a lasting drop turns learner valence negative, raises the rate, and is followed sooner", () => {
    const [on, off] = [run(drop), run(drop, withoutMetaLearning(DEFAULT_SETTINGS))];
    const followedAfter = (outcomes) => outcomes.slice(100).findIndex(({ mood }) => mood.mean < -0.1);
    expect(mean(on.slice(100, 103), ({ levels }) => levels.mood.learnerValence)).toBeLessThan(0);
    expect(on[103].levels.mood.learningRate).toBeGreaterThan(1.5 * off[103].levels.mood.learningRate);
    expect(followedAfter(on)).toBeGreaterThan(0);
    expect(followedAfter(on)).toBeLessThan(0.75 * followedAfter(off));
  });

  test("valence scales the variance, between a floor and a cap", () => {
    const rule = { sensitivity: 0.5, minVariance: 0.01, maxVariance: 1 };
    expect(regulate(0.1, learnerValence(1, 3), rule)).toBeCloseTo(0.1 * Math.E);
    expect(regulate(0.1, learnerValence(0, 1e6), rule)).toBe(1);
    expect(regulate(0.1, learnerValence(1e6, 0), rule)).toBe(0.01);
  });
});

describe("any history", () => {
  const rating = fc.oneof(fc.constantFrom(-1, 1), fc.double({ min: -1, max: 1, noNaN: true }));
  const reading = fc.record({ mean: rating, variance: fc.double({ min: 0.01, max: 1000, noNaN: true }) });
  const moment = fc.record({
    atMs: fc.oneof(fc.nat(5), fc.nat(DAY_MS), fc.maxSafeNat()),
    valence: fc.record({ report: rating, face: reading, voice: reading }, { requiredKeys: [] }),
  });
  const history = fc.array(moment, { minLength: 1, maxLength: 150, size: "max" });

  test("leaves the estimates finite and bounded", () => {
    fc.assert(
      fc.property(history, (moments) => {
        const { affect, mood, levels } = run(moments).at(-1);
        for (const { mean, variance } of [affect, mood])
          expect(Math.abs(mean) <= 1 && variance > 0 && variance < 2).toBe(true);
        for (const { learningRate } of Object.values(levels)) expect(learningRate > 0 && learningRate < 1).toBe(true);
      }),
    );
  });

  test("gives the same numbers when the state is saved and loaded at every step", () => {
    const asJson = (value) => JSON.parse(JSON.stringify(value));
    fc.assert(
      fc.property(history, (moments) => {
        expect(asJson(run(moments, DEFAULT_SETTINGS, asJson).at(-1))).toEqual(asJson(run(moments).at(-1)));
      }),
      { numRuns: 25 },
    );
  });
});
