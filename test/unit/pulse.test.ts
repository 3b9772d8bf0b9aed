import { range } from "d3-array";
import fc from "fast-check";
import { expect, test } from "vitest";
import { perceivePulse, rmssdMs } from "../../device/perception/pulse/perceive.ts";
import { seededRandom } from "../../shared/random.ts";
import { collect, pulseSamples } from "../support/signals.ts";

const perceive = (...chunks) => collect(perceivePulse(chunks));
const rates = (windows) => windows.map(({ bpm }) => bpm && Math.round(bpm));

test("any heart rate, at any sample rate and scale and either way up, is read within 1 bpm", async () => {
  const gains = fc.constantFrom(1, -1, 1e-4, -3000);
  await fc.assert(
    fc.asyncProperty(
      fc.integer({ min: 38, max: 170 }),
      fc.constantFrom(25, 64, 125, 500),
      gains,
      async (bpm, rateHz, gain) => {
        const { timesS, values } = pulseSamples({ seconds: 30, bpm, rateHz });
        const windows = await perceive({ timesS, values: values.map((value) => gain * value) });
        expect(windows).toHaveLength(3);
        for (const window of windows) expect(Math.abs(window.bpm - bpm)).toBeLessThan(1);
      },
    ),
  );
});

test("how the stream is cut into chunks changes nothing", async () => {
  const { timesS, values } = pulseSamples({ seconds: 45, jitterMs: 30 });
  const whole = await perceive({ timesS, values });
  await fc.assert(
    fc.asyncProperty(fc.integer({ min: 1, max: 2000 }), async (size) => {
      const chunks = range(0, timesS.length, size).map((at) => ({
        timesS: timesS.slice(at, at + size),
        values: values.slice(at, at + size),
      }));
      expect(await perceive(...chunks)).toEqual(whole);
    }),
    { numRuns: 15 },
  );
});

test("RMSSD is the root of two times the jitter of independent beats", async () => {
  expect(rmssdMs(await perceive(pulseSamples({ seconds: 600, jitterMs: 30 }))) / (30 * Math.SQRT2)).toBeCloseTo(1, 1);
  expect(rmssdMs(await perceive(pulseSamples({ seconds: 60 })))).toBeLessThan(4);
});

const random = seededRandom(2);
let walk = 0;
test.each([
  ["a flat line", () => 512],
  ["a ramp", (timeS) => 3 * timeS],
  ["white noise", () => random.normal()],
  ["a random walk", () => (walk += random.normal())],
  ["a dead sensor that flickers", (timeS) => 512 + (Math.floor(timeS) % 2)],
  ["aliased mains hum", (timeS) => Math.sin(62 * timeS) + random.normal(0, 0.05)],
])("%s gives no beats and no rate", async (_, signal) => {
  const timesS = range(12_000).map((i) => i / 100);
  const windows = await perceive({ timesS, values: timesS.map(signal) });
  expect(rates(windows)).toEqual(Array(12).fill(null));
  expect(windows.flatMap(({ beatsS }) => beatsS)).toEqual([]);
});

test("a hole in the samples is a gap, and time carries on after it", async () => {
  const { timesS, values } = pulseSamples({ seconds: 60 });
  const lost = values.map((value, i) => (timesS[i] >= 20 && timesS[i] < 40 ? Number.NaN : value));
  expect(rates(await perceive({ timesS, values: lost }))).toEqual([72, 72, null, null, 72, 72]);
});

test("the rate is withheld while the accelerometer shows running", async () => {
  const samples = pulseSamples({ seconds: 30 });
  const accelerations = samples.timesS.map((timeS) => 1 + (timeS >= 10 && timeS < 20 ? 0.6 * Math.sin(17 * timeS) : 0));
  expect(rates(await perceive({ ...samples, accelerations }))).toEqual([72, null, 72]);
});
