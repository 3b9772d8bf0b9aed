import { appendFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { range } from "d3-array";
import { expect, test } from "vitest";
import { seededRandom } from "../../shared/random.ts";
import { gatewayProcess, insula, start } from "../support/cli.ts";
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

test("with device and gateway killed again and again, each minute arrives exactly once", async () => {
  const random = seededRandom(1);
  const site = await gatewayProcess();
  const run = [...site.device, ...hoursOfPulse(24)];
  let { gateway } = site;
  const storedAtKills = [];
  for (const _ of range(8)) {
    const device = start(run);
    await device.printed(/Connected/);
    const before = (await site.exported()).length;
    while (before < 1440 && (await site.exported()).length === before) await setTimeout(20);
    await setTimeout(random.uniform(0, 100));
    const [first, second] = random.chance(0.5) ? [device, gateway] : [gateway, device];
    await first.stop("SIGKILL");
    await setTimeout(random.uniform(0, 100));
    await second.stop("SIGKILL");
    storedAtKills.push((await site.exported()).length);
    gateway = site.serveAgain();
    await gateway.printed(/mqtts:/);
    if (storedAtKills.at(-1) > 1000) break;
  }
  expect((await insula(run)).status).toBe(0);
  expect(storedAtKills[0]).toBeLessThan(1440);
  expect((await site.exported()).map((row) => row.start)).toEqual(everyMinute(24));
});
