import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setImmediate, setTimeout } from "node:timers/promises";
import { DateTime } from "luxon";
import { Device, type Spell } from "../../device/device.ts";
import { systemZone } from "../../device/sensors/clock.ts";
import { MAX_BATCH_RECORDS } from "../../shared/messages.ts";
import { clamp } from "../../shared/numbers.ts";
import type { Terminal } from "../../shared/terminal.ts";
import { DAY_MS, MINUTE_MS, SECOND_MS, systemClock } from "../../shared/time.ts";
import { Site } from "../site.ts";
import { type Life, liveLife } from "./life.ts";
import { generatedSensors } from "./sensors.ts";

/** A slow machine gets its link all the same, and sees the rest arrive. */
const LONGEST_WAIT_MS = 15 * SECOND_MS;
const LINK_LIFE_MS = 30 * DAY_MS;

const ramp = (from: number, to: number, firstDay: number, days: number) => (day: number) =>
  from + (to - from) * clamp((day - firstDay) / days, 0, 1);

const LIVE: Life = {
  id: "simulated-live",
  seed: 1,
  days: 14,
  moodOn: () => 0.2,
  restingBpm: 68,
  pitchHz: 120,
  faceOffset: 0,
};
const LIVES: Life[] = [
  {
    id: "simulated-decline",
    seed: 2,
    days: 21,
    moodOn: ramp(0.3, -0.5, 8, 8),
    restingBpm: 76,
    pitchHz: 200,
    faceOffset: -0.1,
    deviceOff: [4, 5.5],
  },
  {
    id: "simulated-recovery",
    seed: 3,
    days: 21,
    moodOn: ramp(-0.5, 0.25, 4, 14),
    restingBpm: 72,
    pitchHz: 115,
    faceOffset: 0.05,
    pulseSensorLoose: [12, 15],
  },
  LIVE,
];

export async function runDemo({ httpPort }: { httpPort: number }, terminal: Terminal): Promise<void> {
  const stopping = new AbortController();
  const interrupted = terminal.interrupted().then(() => stopping.abort());
  const folder = mkdtempSync(join(tmpdir(), "insula-demo-"));
  const started: (() => unknown)[] = [() => rmSync(folder, { recursive: true, force: true })];
  try {
    const site = await Site.open(join(folder, "gateway"), "simulated", systemClock);
    started.push(() => site.close());
    const gateway = await site.serve({ host: "127.0.0.1", httpPort, mqttPort: 0, log: terminal.log });
    started.push(() => gateway.stop());

    terminal.log(
      `Playing weeks of life for ${LIVES.length} simulated people. Their data is in ${join(folder, "gateway")} until you stop.`,
    );
    // The live device starts a minute behind, so that its first summary is not a minute away.
    const liveFromMs = Math.floor(systemClock.utcMs() / MINUTE_MS - 1) * MINUTE_MS;
    const histories: Promise<void>[] = [];
    let live: Promise<unknown> | undefined;
    for (const life of LIVES) {
      const bundle = await site.enrol(life.id, gateway.mqttUrl);
      const device = new Device({ dataDir: join(folder, life.id), bundle, clock: systemClock, log: () => {} });
      started.push(() => device.stop());
      const history = playHistory(device, life, liveFromMs, stopping.signal, terminal);
      histories.push(history);
      if (life === LIVE) live = history.then(() => runLive(device, liveFromMs, stopping.signal));
    }
    const everything = Promise.all([...histories, live]);
    started.push(() => everything);

    await Promise.race([Promise.all(histories), everything, setTimeout(LONGEST_WAIT_MS, null, { ref: false })]);
    await terminal.print(`Dashboard (simulated people): ${await gateway.signInLink(LINK_LIFE_MS)}\n`);
    terminal.log(`${LIVE.id} keeps running on a generated face, voice and pulse. Stop with Ctrl-C.`);
    await Promise.race([interrupted, everything]);
  } finally {
    stopping.abort();
    for (const stop of started.reverse()) await Promise.resolve().then(stop).catch(terminal.fail);
  }
}

function spellFrom(startMs: number): Spell {
  return { startMs, zone: systemZone(), clockTrusted: true, source: "simulated" };
}

async function playHistory(
  device: Device,
  life: Life,
  untilMs: number,
  signal: AbortSignal,
  terminal: Terminal,
): Promise<void> {
  const spell = spellFrom(untilMs - life.days * DAY_MS);
  const { hour, minute } = DateTime.fromMillis(spell.startMs, { zone: spell.zone });
  const minutes = [...liveLife(life, hour + minute / 60)];
  while (minutes.length > 0 && !signal.aborted) {
    device.record(minutes.splice(0, MAX_BATCH_RECORDS), spell);
    terminal.progress("Playing the simulated weeks through the mind, the outbox and MQTT");
    await setImmediate();
  }
  if (!signal.aborted) await Promise.race([device.uplink.drained(), once(signal, "abort")]);
}

function runLive(device: Device, startMs: number, signal: AbortSignal): Promise<number> {
  const reach = (atS: number) => {
    const waitMs = startMs + atS * SECOND_MS - systemClock.utcMs();
    return (waitMs > 0 ? setTimeout(waitMs, true, { signal }) : setImmediate(true, { signal })).catch(() => false);
  };
  // Smiles for a quarter of the time, which reads as about the mood of the weeks before.
  const smileAt = (atS: number) => clamp(2 * Math.sin(atS / 7) - 1.1, 0, 1);
  return device.sense(
    generatedSensors({ seed: LIVE.seed, bpm: LIVE.restingBpm, pitchHz: LIVE.pitchHz, smileAt }, reach),
    spellFrom(startMs),
  );
}
