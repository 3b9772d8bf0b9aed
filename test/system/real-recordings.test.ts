import { join } from "node:path";
import { mean } from "d3-array";
import { expect, test } from "vitest";
import { readTable } from "../../device/training/datasets/table.ts";
import { gatewayProcess, insula } from "../support/cli.ts";
import { ffmpeg } from "../support/media.ts";

const DATA = process.env.INSULA_DATA ?? "../shared/data";
const RECORD = join(DATA, "pulse/reference/bidmc/bidmc_02");

async function play(clip, seconds, ...more) {
  const video = ffmpeg("looped.mp4", [
    "-stream_loop",
    "-1",
    "-i",
    join(DATA, "face/video", clip),
    "-t",
    `${seconds}`,
    "-c",
    "copy",
  ]);
  const { device, exported } = await gatewayProcess();
  const result = await insula([
    ...device,
    "--camera",
    video,
    "--microphone",
    video,
    "--start",
    "2026-03-01T09:00:00Z",
    ...more,
  ]);
  expect(result.status, result.stderr).toBe(0);
  return exported();
}

test("a looped real clip and a real pulse give one right summary a minute at a separate gateway", async () => {
  const rows = await play("cremad/1001_DFA_HAP_XX.mp4", 180, "--pulse", `${RECORD}.ppg.csv.gz`, "--rate", "125");
  const ecg = readTable(`${RECORD}.windows.csv`).map(({ ecg_bpm }) => Number(ecg_bpm));

  expect(rows.map(({ start }) => start)).toEqual(
    [0, 1, 2, 3, 4, 5, 6, 7].map((minute) => `2026-03-01T09:0${minute}:00.000Z`),
  );
  for (const [minute, row] of rows.entries()) {
    expect(Math.abs(row.heart_rate_bpm - mean(ecg.slice(6 * minute, 6 * minute + 6)))).toBeLessThan(1);
    expect(row.pulse_seconds).toBeGreaterThanOrEqual(50);
  }
  for (const row of rows.slice(0, 3)) {
    expect(row.face_seconds).toBeGreaterThan(58);
    expect(row.speech_seconds).toBeGreaterThan(20);
    expect(row.valence).toBeGreaterThan(0);
    expect(row.valence_sd).toBeGreaterThan(0.1);
  }
  for (const row of rows.slice(4)) expect(row).toMatchObject({ valence: null, face_seconds: 0, face_gap: "no-sensor" });
});

test("the same actor reads lower when angry than when happy", async () => {
  const [[angry], [happy]] = [
    await play("cremad/1001_DFA_ANG_XX.mp4", 60),
    await play("cremad/1001_DFA_HAP_XX.mp4", 60),
  ];
  expect(happy.valence - angry.valence).toBeGreaterThan(0.1);
});
