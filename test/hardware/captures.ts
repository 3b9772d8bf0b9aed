import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { range } from "d3-array";
import { tempFolder } from "../support/files.ts";
import { ROOT } from "./prepared.ts";

const isAlive = (pid) => existsSync(`/proc/${pid}`) && !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));

/** A Pi camera and an I2S microphone (quiet, offset, on the right channel) that play four seconds of a clip in a loop. */
export function fakeCaptures(clip, folder = tempFolder()) {
  const formats = {
    "rpicam-vid": "-vf fps=5,scale=640:480 -frames:v 20 -pix_fmt yuvj420p -f rawvideo",
    arecord: "-af volume=-24dB,dcshift=0.03,pan=stereo|c1=c0 -ar 48000 -t 4 -f s32le",
  };
  const [camera, microphone] = Object.entries(formats).map(([program, format]) => {
    const file = (ending) => join(folder, `${program}${ending}`);
    execFileSync("ffmpeg", ["-v", "error", "-stream_loop", "3", "-i", clip, ...format.split(" "), file(".raw")]);
    const script = `#!/bin/sh\nexec "${process.execPath}" "${ROOT}/test/hardware/capture.mjs" "${folder}" ${program} "$@"\n`;
    writeFileSync(file(""), script, { mode: 0o755 });
    const pids = () => readFileSync(file(".pids"), { encoding: "utf8", flag: "a+" }).split("\n").filter(Boolean);
    const capture = {
      /** work, absent, die, stall, freeze, tear or overrun. */
      order(order) {
        writeFileSync(file(".draft"), order);
        renameSync(file(".draft"), file(".orders"));
      },
      frames: () => range(20).map((i) => readFileSync(file(".raw")).subarray(i * 460_800)),
      openings: () => pids().length,
      isOpen: () => pids().some(isAlive),
    };
    capture.order("work");
    return capture;
  });
  return { camera, microphone, env: { PATH: `${folder}:${process.env.PATH}` } };
}
