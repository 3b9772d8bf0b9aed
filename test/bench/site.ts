import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { sum } from "d3-array";
import { ROOT } from "../hardware/prepared.ts";

export const CLI = `${ROOT}/dist/cli.js`;

/** The peers' libraries are kept out of our own processes. */
export const ENV = { ...process.env, LD_PRELOAD: "", NODE_PATH: "" };

export const insula = (...words) =>
  execFileSync(process.execPath, [CLI, ...words], { env: ENV, encoding: "utf8", stdio: "pipe", maxBuffer: 1e9 });

/** Of all of a process's threads. */
export const cpuMsOf = (pid) =>
  sum(
    readdirSync(`/proc/${pid}/task`),
    (task) => readFileSync(`/proc/${pid}/task/${task}/schedstat`, "utf8").split(" ")[0] / 1e6,
  );

/** A gateway process in a temporary folder. */
export async function benchSite() {
  const folder = mkdtempSync(join(tmpdir(), "insula-bench-"));
  const data = join(folder, "gateway");
  const gateway = spawn(process.execPath, [CLI, "gateway", "--data", data, "--http-port", "0", "--mqtt-port", "0"], {
    env: ENV,
  });
  process.on("exit", () => gateway.kill());
  const [mqttUrl] = String((await once(gateway.stdout, "data"))[0]).match(/mqtts:\S+/);
  return {
    folder,
    data,
    mqttUrl,
    /** Returns the path of their bundle. */
    enrol(person, url = mqttUrl) {
      const out = join(folder, `${person}.json`);
      insula("provision", "add", "--data", data, "--person", person, "--gateway", url, "--out", out, "--consent");
      return out;
    },
    async close() {
      gateway.kill();
      await once(gateway, "exit");
      rmSync(folder, { recursive: true });
    },
  };
}
