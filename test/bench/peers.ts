import { execFileSync } from "node:child_process";
import { appendFileSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { CONTENDERS, HEIGHT, PEERS, PEERS_FOLDER, WIDTH } from "./contenders.ts";

const PIXEL_FORMATS = { 1: "gray", 3: "rgb24" };

/** In a package root of their own, beneath tfjs-node's, so that npm leaves its compiled binding alone. */
export function installPeers() {
  if (existsSync(join(PEERS_FOLDER, "node_modules/@vladmandic/face-api"))) return;
  mkdirSync(PEERS_FOLDER, { recursive: true });
  writeFileSync(join(PEERS_FOLDER, "package.json"), '{"private": true}');
  execFileSync("npm", ["install", "--ignore-scripts", ...PEERS], { cwd: PEERS_FOLDER, stdio: ["ignore", 2, 2] });
}

/** Beforehand, in each form that a contender takes: a camera gives raw frames, and decoding is nobody's work here. */
export function decodeFrames(clips, folder) {
  const filters = `fps=5,scale=${WIDTH}:${HEIGHT}:force_original_aspect_ratio=increase,crop=${WIDTH}:${HEIGHT}`;
  for (const format of Object.values(PIXEL_FORMATS)) {
    for (const clip of clips) {
      const options = ["-v", "error", "-i", clip, "-vf", filters, "-pix_fmt", format, "-f", "rawvideo", "-"];
      appendFileSync(join(folder, format), execFileSync("ffmpeg", options, { maxBuffer: 1e9 }));
    }
  }
}

export function timeContender(name, folder) {
  const timer = fileURLToPath(new URL("time-contender.ts", import.meta.url));
  const frames = join(folder, PIXEL_FORMATS[CONTENDERS[name].channels]);
  const printed = execFileSync(process.execPath, ["--import", "tsx", timer, name, frames]);
  return JSON.parse(printed.toString().trim().split("\n").at(-1));
}
