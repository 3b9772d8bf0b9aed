import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { fakeCaptures } from "../hardware/captures.ts";
import { ROOT } from "../hardware/prepared.ts";
import { gatewayProcess, insula } from "../support/cli.ts";
import { tempFolder } from "../support/files.ts";

const CLIP = join(process.env.INSULA_DATA ?? "../shared/data", "face/video/cremad/1001_DFA_HAP_XX.mp4");
const WATCHED = "execve,connect,sendto,sendmsg,openat,read,write,writev,pwrite64,pwritev";

test("a live device writes only its own folder, speaks only to its gateway, and lets out too little to hold a picture or sound", async () => {
  const { env, camera } = fakeCaptures(CLIP);
  const { device, data, folder, mqttUrl, exported } = await gatewayProcess();
  await insula(["provision", "consent", "given", "--data", data, "--person", "p01"]);
  const traces = tempFolder();
  const command = [
    process.execPath,
    `${ROOT}/dist/cli.js`,
    ...device,
    "--camera",
    "pi",
    "--microphone",
    "i2s",
    "--always-on",
  ];
  const strace = spawn(
    "strace",
    ["-ff", "-yy", "-s0", "--seccomp-bpf", "-e", `trace=${WATCHED}`, "-o", join(traces, "trace"), ...command],
    { env: { ...process.env, ...env } },
  );
  onTestFinished(() => strace.kill("SIGKILL"));
  let log = "";
  for (const output of [strace.stdout, strace.stderr]) output.on("data", (text) => (log += text));
  await vi.waitFor(() => expect(log).toMatch(/camera: working/), { timeout: 60_000 });
  await setTimeout(12_000);
  process.kill(Number(readFileSync(`/proc/${strace.pid}/task/${strace.pid}/children`, "utf8")));
  await once(strace, "exit");
  const [{ face_seconds, speech_seconds }] = await exported();
  expect(Math.min(face_seconds, speech_seconds)).toBeGreaterThan(2);

  // The stand-ins for the capture programs are left out, with their own threads: they are hardware.
  const threads = readdirSync(traces).map((name) => readFileSync(join(traces, name), "utf8"));
  const calls = threads
    .filter((text) => !/execve\("[^"]*(rpicam-vid|arecord)"/.test(text))
    .join("")
    .split("\n");
  const matches = (pattern) => calls.flatMap((call) => (call.match(pattern) ? [call.match(pattern)] : []));
  const bytes = (pattern) =>
    matches(pattern).reduce((total, [call]) => total + Number(call.match(/= (\d+)$/)?.[1] ?? 0), 0);
  const peers = matches(/^(?:connect|sendto|sendmsg).*AF_INET6?, \w+=htons\((\d+)\).*?"([^"]+)"/).map(
    ([, port, host]) => `${host}:${port}`,
  );
  expect([...new Set(peers)]).toEqual([new URL(mqttUrl).host]);
  const folders = matches(/^openat.*O_(?:WRONLY|RDWR).* = \d+<([^<>]+)/).map(([, path]) => dirname(path));
  expect([...new Set(folders)].filter((path) => path !== "/dev")).toEqual([join(folder, "device")]);

  const sensed = bytes(/^read\(\d+<UNIX.*/);
  const out = {
    network: bytes(/^(write|send)\w*\(\d+<TCP.*/),
    disk: bytes(/^p?write\w*\(\d+<\/(?!dev).*/),
    log: log.length,
  };
  expect(sensed).toBeGreaterThan(20e6);
  // One frame is 307 kB, and a second of sound 32 kB.
  expect([out.network < 20_000, out.disk < 250_000, out.log < 1000], JSON.stringify(out)).toEqual([true, true, true]);
  const stored = [join(folder, "device"), data].flatMap((path) =>
    readdirSync(path)
      .filter((name) => /\.db|json/.test(name))
      .map((name) => readFileSync(join(path, name))),
  );
  const piece = camera.frames()[0].subarray(640 * 240 + 300, 640 * 240 + 324);
  for (const encoded of [piece, piece.toString("base64"), piece.toString("hex"), piece.join()])
    expect(stored.some((file) => file.includes(encoded))).toBe(false);
});
