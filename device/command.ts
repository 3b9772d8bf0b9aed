import { createHash, createPrivateKey, X509Certificate } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { DateTime, IANAZone } from "luxon";
import { type Bundle, bundleSchema } from "../shared/bundle.ts";
import { InsulaError } from "../shared/errors.ts";
import { parseJson } from "../shared/messages.ts";
import type { Terminal } from "../shared/terminal.ts";
import { SECOND_MS, systemClock } from "../shared/time.ts";
import { Device, type Spell } from "./device.ts";
import { badFile, checkFile } from "./files/file.ts";
import { isClockSynchronised, systemZone } from "./sensors/clock.ts";
import { openAsSensors } from "./sensors/recordings.ts";

const MAX_BUNDLE_BYTES = 100_000;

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

function readBundle(path: string): Bundle {
  const bundle = checkFile(path) < MAX_BUNDLE_BYTES && parseJson(bundleSchema, readFileSync(path, "utf8"));
  if (bundle && !bundle.simulated && hasUsableKey(bundle)) return bundle;
  throw badFile(path, "it is not a device bundle, or it is damaged", "Make one with insula provision add");
}

function hasUsableKey({ certificatePem, keyPem }: Bundle): boolean {
  try {
    return new X509Certificate(certificatePem).checkPrivateKey(createPrivateKey(keyPem));
  } catch {
    return false;
  }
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
