import { execFileSync, spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:net";

/** Servers that will not run as root, or should not, run as nobody. */
export const UNPRIVILEGED = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : {};

export function handOver(folder) {
  if (UNPRIVILEGED.uid) execFileSync("chown", ["-R", `${UNPRIVILEGED.uid}:${UNPRIVILEGED.gid}`, folder]);
}

async function isFree(port) {
  const server = createServer().listen(port, "127.0.0.1");
  return once(server, "listening").then(
    () => new Promise((resolve) => server.close(() => resolve(true))),
    () => false,
  );
}

/** The one after it is free too. Both lie below the ports that clients are given, so a restart finds them free again. */
export async function freePort() {
  const port = 2 * randomInt(5000, 16_000);
  return (await isFree(port)) && (await isFree(port + 1)) ? port : freePort();
}

/** Resolves once the program has logged `ready`. */
export async function startServer(program, args, ready, options = {}) {
  const env = { ...process.env, PATH: `${process.env.PATH}:/usr/sbin` };
  const child = spawn(program, args, { stdio: ["ignore", "ignore", "pipe"], env, ...UNPRIVILEGED, ...options });
  const ended = once(child, "exit");
  const server = {
    pid: child.pid,
    log: "",
    stop(signal = "SIGKILL") {
      child.kill(signal);
      return ended;
    },
  };
  const isReady = new Promise((resolve) =>
    child.stderr.on("data", (text) => {
      server.log = (server.log + text).slice(-100_000);
      if (ready.test(server.log)) resolve(true);
    }),
  );
  if ((await Promise.race([isReady, ended])) !== true) throw new Error(`${program} ended: ${server.log}`);
  return server;
}
