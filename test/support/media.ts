import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { tempFolder } from "./files.ts";

/** Makes a file with the real ffmpeg. */
export function ffmpeg(name, options, input) {
  const path = join(tempFolder(), name);
  execFileSync("ffmpeg", ["-v", "error", ...options, path], { input });
  return path;
}
