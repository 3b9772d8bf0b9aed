// Times a face frame beside the peers, in CPU time, on real clips.
import { execFileSync } from "node:child_process";
import { appendFileSync, existsSync, mkdtempSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { program } from "commander";
import { least } from "d3-array";
import { readTable } from "../../device/training/datasets/table.ts";
import { CONTENDERS, HEIGHT, PEERS, PEERS_FOLDER, WIDTH } from "./contenders.ts";

const PIXEL_FORMATS = { 1: "gray", 3: "rgb24" };

program.argument("<DIR>").parse();
const clipsFolder = join(program.processedArgs[0], "face/video");
if (!existsSync(clipsFolder))
  program.error(`${clipsFolder} does not exist. Give the folder of real data (see docs/training.md).`);
if (!existsSync(join(PEERS_FOLDER, "node_modules/@vladmandic/face-api"))) {
  execFileSync("npm", ["install", "--prefix", PEERS_FOLDER, "--ignore-scripts", ...PEERS], { stdio: ["ignore", 2, 2] });
}

// Decoded beforehand, each in the form that it takes: a camera gives raw frames, and decoding is nobody's work here.
const folder = mkdtempSync(join(tmpdir(), "insula-bench-"));
const filters = `fps=5,scale=${WIDTH}:${HEIGHT}:force_original_aspect_ratio=increase,crop=${WIDTH}:${HEIGHT}`;
for (const format of Object.values(PIXEL_FORMATS)) {
  for (const { file } of readTable(join(clipsFolder, "clips.csv"))) {
    const options = [
      "-v",
      "error",
      "-i",
      join(clipsFolder, file),
      "-vf",
      filters,
      "-pix_fmt",
      format,
      "-f",
      "rawvideo",
      "-",
    ];
    appendFileSync(join(folder, format), execFileSync("ffmpeg", options, { maxBuffer: 1e9 }));
  }
}

console.log(
  `CPU ms for one ${WIDTH}x${HEIGHT} frame with one face (${cpus()[0].model}, Node ${process.versions.node})`,
);
console.log(`${"".padEnd(40)} flat out  5 a second  faces read`);
const timer = fileURLToPath(new URL("time-contender.ts", import.meta.url));
const [ours, ...peers] = Object.entries(CONTENDERS).map(([name, { channels }]) => {
  const printed = execFileSync(process.execPath, [
    "--import",
    "tsx",
    timer,
    name,
    join(folder, PIXEL_FORMATS[channels]),
  ]);
  const { flatOut, paced } = JSON.parse(printed.toString().trim().split("\n").at(-1));
  const cells = [
    flatOut.cpuMs.toFixed(2).padStart(8),
    paced.cpuMs.toFixed(2).padStart(11),
    `${(100 * flatOut.foundShare).toFixed(0)}%`.padStart(11),
  ];
  console.log(`${name.padEnd(40)} ${cells.join(" ")}`);
  return { name, flatOut, paced };
});
rmSync(folder, { recursive: true });

for (const [mode, label] of Object.entries({ flatOut: "Flat out", paced: "At 5 frames a second" })) {
  const fastest = least(peers, (peer) => peer[mode].cpuMs);
  console.log(
    `${label}: ${(fastest[mode].cpuMs / ours[mode].cpuMs).toFixed(1)} times less CPU than the fastest peer (${fastest.name}).`,
  );
}
