import { appendFileSync } from "node:fs";
import { range } from "d3-array";
import { expect, test } from "vitest";
import { seededRandom } from "../../shared/random.ts";
import { gatewayProcess, insula } from "../support/cli.ts";
import { endure, gatewayServer } from "../support/faults.ts";
import { tempFile } from "../support/files.ts";
import { pulseSamples } from "../support/signals.ts";

const START = "2026-03-01T00:00:00.000Z";

function hoursOfPulse(hours) {
  const hour = pulseSamples({ seconds: 3600, bpm: 60, rateHz: 25 })
    .values.map((value) => `${value.toFixed(1)}\n`)
    .join("");
  const path = tempFile("pulse.txt", "");
  for (const _ of range(hours)) appendFileSync(path, hour);
  return ["--pulse", path, "--rate", "25", "--start", START];
}

const everyMinute = (hours) =>
  range(60 * hours).map((minute) => new Date(Date.parse(START) + 60_000 * minute).toISOString());

test("five days of pulse pass through a heap far smaller than the recording", async () => {
  const { device, exported } = await gatewayProcess();
  const { status, stderr } = await insula([...device, ...hoursOfPulse(120)], {
    NODE_OPTIONS: "--max-old-space-size=64",
  });
  expect(status, stderr).toBe(0);
  expect((await exported()).map((row) => row.start)).toEqual(everyMinute(120));
});

test("after 200 kills at random moments, the gateway has exactly what was made", async () => {
  const [site, random] = [await gatewayProcess(), seededRandom(2)];
  const faults = range(200).map(() => (random.chance(0.65) ? "device" : "gateway"));
  await endure(site, { gateway: gatewayServer(site) }, faults, 2);
});
