// Times a face frame beside the peers, in CPU time, on real clips.
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { program } from "commander";
import { least } from "d3-array";
import { readTable } from "../../device/training/datasets/table.ts";
import { CONTENDERS, HEIGHT, WIDTH } from "./contenders.ts";
import { decodeFrames, installPeers, timeContender } from "./peers.ts";

program.argument("<DIR>").parse();
const clipsFolder = join(program.processedArgs[0], "face/video");
if (!existsSync(clipsFolder))
  program.error(`${clipsFolder} does not exist. Give the folder of real data (see docs/training.md).`);
installPeers();

const folder = mkdtempSync(join(tmpdir(), "insula-bench-"));
decodeFrames(
  readTable(join(clipsFolder, "clips.csv")).map(({ file }) => join(clipsFolder, file)),
  folder,
);

console.log(
  `CPU ms for one ${WIDTH}x${HEIGHT} frame with one face (${cpus()[0].model}, Node ${process.versions.node})`,
);
console.log(`${"".padEnd(40)} flat out  5 a second  faces read`);
const [ours, ...peers] = Object.keys(CONTENDERS).map((name) => {
  const { flatOut, paced } = timeContender(name, folder);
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
