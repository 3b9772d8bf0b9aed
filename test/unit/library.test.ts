import { expect, test } from "vitest";
import { analyze, InsulaError, moodOf, newMind, restoreMind, takeReport } from "../../device/library.ts";
import { DAY_MS } from "../../shared/time.ts";

const when = { utcMs: Date.UTC(2027, 0, 4), zone: "Europe/Madrid" };

test("a report moves and calibrates a new mind, which is left as it was", () => {
  const before = newMind();
  const { mind } = takeReport(before, { valence: 0.7 }, when);
  expect(before).toEqual(newMind());
  expect(moodOf(before, when)).toMatchObject({ valence: { mean: 0 }, calibrated: false });
  expect(moodOf(mind, when)).toMatchObject({ arousal: { mean: 0 }, calibrated: true });
  expect(moodOf(mind, when).valence.mean).toBeGreaterThan(0.2);
});

test("a month with no evidence widens the mood", () => {
  const { mind } = takeReport(newMind(), { valence: 0.7, arousal: 0 }, when);
  const later = { ...when, utcMs: when.utcMs + 30 * DAY_MS };
  expect(moodOf(mind, later).valence.sd).toBeGreaterThan(1.1 * moodOf(mind, when).valence.sd);
});

test.each([
  [/valence cannot be used/, () => takeReport(newMind(), { valence: 7 }, when)],
  [/valence cannot be used/, () => takeReport(newMind(), { valence: Number.NaN }, when)],
  [/zone cannot be used/, () => moodOf(newMind(), { ...when, zone: "Madrid" })],
  [/utcMs cannot be used/, () => moodOf(newMind(), { ...when, utcMs: new Date() })],
  [/not a saved mind/, () => restoreMind(JSON.stringify(newMind()))],
  [/rateHz cannot be used/, () => analyze("pulse.csv", { rateHz: 0 })],
  [/missing\.wav/, () => analyze("missing.wav")],
])("bad input is refused with %s", async (message, call) => {
  const outcome = expect(async () => call()).rejects;
  await outcome.toThrow(message);
  await outcome.toThrow(InsulaError);
});
