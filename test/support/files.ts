import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import sharp from "sharp";
import { onTestFinished } from "vitest";

export function tempFolder() {
  const folder = mkdtempSync(join(tmpdir(), "insula-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function tempFile(name, content, folder = tempFolder()) {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

/** 16-bit PCM, with the same samples on every channel. */
export function wav(samples, { rateHz = 16_000, channels = 1 } = {}) {
  const pcm = Int16Array.from(
    { length: samples.length * channels },
    (_, i) => 32767 * samples[Math.floor(i / channels)],
  );
  const header = Buffer.from("RIFF....WAVEfmt ....................data....");
  header.writeUInt32LE(36 + pcm.byteLength, 4);
  header.writeUInt32LE(16, 16);
  header.writeUInt16LE(1, 20);
  header.writeUInt16LE(channels, 22);
  header.writeUInt32LE(rateHz, 24);
  header.writeUInt32LE(2 * channels * rateHz, 28);
  header.writeUInt16LE(2 * channels, 32);
  header.writeUInt16LE(16, 34);
  header.writeUInt32LE(pcm.byteLength, 40);
  return Buffer.concat([header, new Uint8Array(pcm.buffer)]);
}

export function image({ width, height, pixels }) {
  return sharp(pixels, { raw: { width, height, channels: 1 } });
}
