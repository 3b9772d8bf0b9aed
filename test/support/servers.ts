import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** Resolves once the program has logged `ready`. */
export async function startServer(program, args, ready, options = {}) {
  const env = { ...process.env, PATH: `${process.env.PATH}:/usr/sbin` };
  const child = spawn(program, args, { stdio: ["ignore", "ignore", "pipe"], env, ...options });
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
