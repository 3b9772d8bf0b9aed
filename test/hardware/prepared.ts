import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url)).replace(/\/$/, "");

/** The folder of an emulated part: firmata, guest or arm64. */
export function prepared(part) {
  execFileSync("bash", [`${ROOT}/test/hardware/prepare.sh`, part], { stdio: "pipe" });
  return `${ROOT}/.hardware/${part}`;
}
