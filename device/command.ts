import { createHash } from "node:crypto";
import { statSync } from "node:fs";
import { resolve } from "node:path";
import { DateTime, IANAZone } from "luxon";
import { InsulaError } from "../shared/errors.ts";
import type { Terminal } from "../shared/terminal.ts";
import { SECOND_MS, systemClock } from "../shared/time.ts";
import { Device, type Spell } from "./device.ts";
import { isClockSynchronised, systemZone } from "./sensors/clock.ts";
import { openAsSensors } from "./sensors/recordings.ts";
import { readBundle } from "./sync/enrolment.ts";

interface Options {
  data: string;
  bundle?: string;
  camera?: string;
  microphone?: string;
  pulse?: string;
  rate?: number;
  start?: string;
  zone?: string;
}

export async function runDevice(options: Options, terminal: Terminal): Promise<void> {
  const zone = readZone(options.zone);
  const statedStartMs = options.start === undefined ? undefined : readStart(options.start, zone);
  const bundle = options.bundle === undefined ? undefined : readBundle(options.bundle);
  const { sensors, seconds } = await openAsSensors(options, options.rate, (doneS) =>
    terminal.progress(`Checking the recordings: ${Math.floor(doneS / 60)} min read`),
  );
  const device = new Device({ dataDir: options.data, bundle, clock: systemClock, log: terminal.log });
  try {
    await device.inherit();
    const spell: Spell = {
      startMs: statedStartMs ?? Math.max(0, Math.round(systemClock.utcMs() / SECOND_MS - seconds) * SECOND_MS),
      zone,
      clockTrusted: statedStartMs !== undefined || isClockSynchronised(),
      source: "recording",
      replayId: statedStartMs === undefined ? undefined : replayId(options, statedStartMs),
    };
    let minutes = 0;
    const made = await device.sense(sensors, spell, () =>
      terminal.progress(`Minute ${++minutes} of about ${Math.ceil(seconds / 60)}`),
    );
    await device.uplink.drained((waiting) => terminal.progress(`${waiting} records wait for their receipts`));
    const skipped = minutes > made ? ` (${minutes - made} more were made by an earlier run)` : "";
    terminal.log(`Summaries made: ${made}${skipped}. The gateway has every record.`);
  } finally {
    await device.stop();
  }
}

function readZone(zone = systemZone()): string {
  if (IANAZone.isValidZone(zone)) return zone;
  throw new InsulaError("bad-setting", `--zone "${zone}" is not a time zone`, "Give a name such as Europe/Madrid");
}

function readStart(text: string, zone: string): number {
  const start = DateTime.fromISO(text.replace(" ", "T"), { zone });
  if (/^\d{4}-\d\d-\d\d/.test(text) && start.toMillis() >= 0 && start.year < 9000) return start.toMillis();
  throw new InsulaError(
    "bad-setting",
    `--start "${text}" is not a date and time since 1970`,
    "Write it like 2024-03-31T14:05:00+02:00",
  );
}

/** The same files from the same start are the same minutes, so a run that was cut short can simply be repeated. */
function replayId({ camera, microphone, pulse, rate }: Options, startMs: number): string {
  const files = [camera, microphone, pulse].map(
    (path) => path && [resolve(path), statSync(path).size, statSync(path).mtimeMs],
  );
  return createHash("sha256")
    .update(JSON.stringify([startMs, rate, files]))
    .digest("hex");
}
