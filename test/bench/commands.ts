// Wall time of each command as a user calls it, on a usual input and on one ten times the size.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { median, range } from "d3-array";
import { pulseCsv } from "../support/signals.ts";
import { benchSite, CLI, insula } from "./site.ts";

const dataDir = process.argv[2];
const site = await benchSite();
const path = (name) => join(site.folder, name);
function timeMs(work, runs = 1) {
  return median(range(runs), () => {
    const beganMs = performance.now();
    work();
    return performance.now() - beganMs;
  });
}

const clip = join(dataDir, "face/video/cremad/1001_DFA_NEU_XX.mp4");
const loop = (name, seconds, ...more) =>
  execFileSync("ffmpeg", [
    "-v",
    "error",
    "-y",
    "-stream_loop",
    "-1",
    "-i",
    clip,
    "-t",
    `${seconds}`,
    ...more,
    path(name),
  ]) && path(name);
const write = (name, text) => writeFileSync(path(name), text) ?? path(name);
const portrait = loop("portrait.jpg", 1, "-frames:v", "1");

const nodeMs = timeMs(() => execFileSync(process.execPath, ["-e", "0"]), 15);
const againstNode = (name, ms) =>
  console.log(`${name}: ${ms.toFixed(0)} ms, ${(ms / nodeMs).toFixed(1)} times bare Node's ${nodeMs.toFixed(0)} ms`);
againstNode(
  "insula --help",
  timeMs(() => insula("--help"), 15),
);
againstNode(
  "First observation: insula analyze on one picture",
  timeMs(() => insula("analyze", portrait), 7),
);
const short = loop("short.mp4", 6, "-c", "copy");
const starter = ["device", "--data", path("starter"), "--bundle", site.enrol("starter"), "--camera", short];
againstNode(
  "First summary: insula device on 6 s of video, to its receipt",
  timeMs(() => insula(...starter), 5),
);

const diary = (reports) =>
  `person,time,valence,arousal\n${range(reports)
    .map((i) => `${i % 20},${new Date(1.7e12 + i * 6e5).toISOString()},${Math.sin(i).toFixed(2)},0\n`)
    .join("")}`;
const device = (person, ...sources) => ["device", "--data", path(person), "--bundle", site.enrol(person), ...sources];
const JOBS = {
  "analyze, 20 pictures": (times) => {
    mkdirSync(path(`pictures${times}`));
    loop(`pictures${times}/%d.jpg`, 100, "-frames:v", `${20 * times}`);
    return ["analyze", path(`pictures${times}`)];
  },
  "analyze, 1 min of video": (times) => ["analyze", loop("video.mp4", 60 * times, "-c", "copy")],
  "analyze, 1 min of speech as WAV": (times) => ["analyze", loop("sound.wav", 60 * times)],
  "analyze, 1 h of pulse": (times) => ["analyze", write("pulse.csv", pulseCsv({ seconds: 3600 * times }))],
  "mood, 5,000 reports": (times) => ["mood", write("diary.csv", diary(5000 * times)), "--json"],
  "device, 1 min of video and sound": (times) => {
    const video = loop("video.mp4", 60 * times, "-c", "copy");
    return device(`video${times}`, "--camera", video, "--microphone", video, "--always-on");
  },
  "device, 8 h of pulse": (times) =>
    device(`pulse${times}`, "--pulse", write("pulse.csv", pulseCsv({ seconds: 8 * 3600 * times, rateHz: 25 }))),
  "export those 8 h as CSV": (times) => ["export", "--data", site.data, "--person", `pulse${times}`],
  "export them as FHIR": (times) => ["export", "--data", site.data, "--person", `pulse${times}`, "--format", "fhir"],
};
console.log(`${"Seconds".padEnd(36)} as named  ten times`);
for (const [name, wordsFor] of Object.entries(JOBS)) {
  const seconds = [1, 10].map((times) => {
    const words = wordsFor(times);
    return (timeMs(() => insula(...words)) / 1000).toFixed(2).padStart(9);
  });
  console.log(name.padEnd(35), ...seconds);
}
await site.close();

const beganMs = performance.now();
const demo = spawn(process.execPath, [CLI, "demo"]);
await once(demo.stdout, "data");
console.log(`demo, to its link: ${((performance.now() - beganMs) / 1000).toFixed(1)} s`);
demo.kill();
