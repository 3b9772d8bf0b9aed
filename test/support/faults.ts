import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import Database from "better-sqlite3";
import { range } from "d3-array";
import { expect, onTestFinished } from "vitest";
import { seededRandom } from "../../shared/random.ts";
import { HOUR_MS, MINUTE_MS } from "../../shared/time.ts";
import { start } from "./cli.ts";
import { tempFile } from "./files.ts";
import { faultyLink } from "./link.ts";
import { pulseSamples } from "./signals.ts";
import { START_MS } from "./site.ts";

const HOURS = 3;

/** A function that gives the options for the nth recording in a row. */
export function pulseRecordings(hours = HOURS) {
  const { values } = pulseSamples({ seconds: hours * 3600, bpm: 60, rateHz: 25, jitterMs: 30 });
  const path = tempFile("pulse.txt", values.map((value) => value.toFixed(1)).join("\n"));
  return (nth) => [
    "--pulse",
    path,
    "--rate",
    "25",
    "--start",
    new Date(START_MS + nth * hours * HOUR_MS).toISOString(),
  ];
}

/** Compares the gateway's export with the device's own outbox, and with the minutes that there should be. */
export async function expectExactlyWhatWasMade({ folder, exported }, minutes) {
  const database = new Database(join(folder, "device/device.db"));
  const records = database
    .prepare("SELECT record FROM outbox")
    .pluck()
    .all()
    .map((json) => JSON.parse(json));
  database.close();
  const made = records.flatMap(({ kind, utcMs, body }) =>
    kind === "summary" ? [[utcMs, body.heartRateBpm, body.moodArousal]] : [],
  );
  expect(made.map(([utcMs]) => (utcMs - START_MS) / MINUTE_MS)).toEqual(range(minutes));
  expect((await exported()).map((row) => [Date.parse(row.start), row.heart_rate_bpm, row.mood_arousal])).toEqual(made);
}

/**
 * Plays recordings one after another, and strikes each in mid-flow with the next fault. `servers` has, for each program
 * that can be killed, the running one and a way to start it again.
 */
export async function endure(site, servers, faults, seed) {
  const [random, recording] = [seededRandom(seed), pulseRecordings()];
  const bundle = JSON.parse(readFileSync(site.bundle, "utf8"));
  const link = await faultyLink(bundle.gatewayUrl);
  onTestFinished(link.close);
  writeFileSync(site.bundle, JSON.stringify({ ...bundle, gatewayUrl: link.url }));
  const strikes = {
    "lost receipts": () => link.swallow("receipts"),
    "half-open connection": () => link.swallow("everything"),
    async "flapping link"(hasEnded) {
      for (let flaps = 0; flaps < 3 && !hasEnded(); flaps++) {
        link.cut();
        for (const { bytes } = link; link.bytes === bytes && !hasEnded(); ) await setTimeout(2);
        await setTimeout(random.uniform(0, 60));
      }
    },
  };

  let [played, struckInFlight] = [0, 0];
  for (const fault of faults) {
    const device = start([...site.device, ...recording(played)]);
    let hasEnded = false;
    device.ended.then(() => (hasEnded = true));
    await Promise.race([device.printed(/Connected/), device.ended]);
    await setTimeout(random.uniform(0, 150));
    struckInFlight += Number(!hasEnded);
    if (fault === "device") await device.stop("SIGKILL");
    else if (strikes[fault]) await strikes[fault](() => hasEnded);
    else {
      await servers[fault].running.stop("SIGKILL");
      servers[fault].running = await servers[fault].startAgain();
    }
    const { status, stderr } = await device.ended;
    if (fault !== "device") expect(status, `${fault}: ${stderr}`).toBe(0);
    if (status === 0) played++;
  }
  expect((await start([...site.device, ...recording(played++)]).ended).status).toBe(0);
  expect(struckInFlight).toBeGreaterThan(0.8 * faults.length);
  await expectExactlyWhatWasMade(site, played * HOURS * 60);
}

export function gatewayServer(site) {
  async function startAgain() {
    const gateway = site.serveAgain();
    await gateway.printed(/mqtts:/);
    return gateway;
  }
  return { running: site.gateway, startAgain };
}
