// One contender in a process of its own, so that no other's threads or garbage count against it.
import { readFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { range } from "d3-array";
import { CONTENDERS, HEIGHT, WIDTH } from "./contenders.ts";

const FRAME_MS = 200;
const WARM_UP_FRAMES = 100;
const PACED_FRAMES = 100;

const [name, framesPath] = process.argv.slice(2);
const { channels, load } = CONTENDERS[name];
const bytes = readFileSync(framesPath);
const frameBytes = WIDTH * HEIGHT * channels;
const frames = range(0, bytes.length, frameBytes).map(
  (at) => new Uint8Array(bytes.buffer, bytes.byteOffset + at, frameBytes),
);
const read = await load();

let shown = 0;
async function time(some, paced) {
  const [beganMs, before] = [performance.now(), process.cpuUsage()];
  let found = 0;
  for (const [i, frame] of some.entries()) {
    if (paced) await setTimeout(Math.max(0, beganMs + i * FRAME_MS - performance.now()));
    if (await read(frame, (shown++ * FRAME_MS) / 1000)) found++;
  }
  const { user, system } = process.cpuUsage(before);
  return { cpuMs: (user + system) / 1000 / some.length, foundShare: found / some.length };
}

await time(frames.slice(-WARM_UP_FRAMES), false);
console.log(
  JSON.stringify({
    flatOut: await time(frames, false),
    paced: await time(
      range(PACED_FRAMES).map((i) => frames[i % frames.length]),
      true,
    ),
    residentMb: (process.memoryUsage.rss() - bytes.length) / 1e6,
  }),
);
