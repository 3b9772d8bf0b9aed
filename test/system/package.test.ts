import { cpSync } from "node:fs";
import { join } from "node:path";
import { test } from "vitest";
import { ROOT } from "../hardware/prepared.ts";
import { tempFolder } from "../support/files.ts";
import { expectWorkingCommands, expectWorkingExamples, install, run } from "../support/package.ts";

const SQLITE = "node_modules/better-sqlite3/build/Release/better_sqlite3.node";

test("from its tarball, in an empty folder, the commands and the library's examples work", async () => {
  const packed = tempFolder();
  const name = run(ROOT, "npm", "pack", "--ignore-scripts", "--silent", "--pack-destination", packed).trim();
  // Compiling SQLite again would take minutes. The long tests install with every script.
  const folder = install(join(packed, name), "--ignore-scripts");
  cpSync(join(ROOT, SQLITE), join(folder, SQLITE));
  await expectWorkingCommands(folder);
  expectWorkingExamples(folder);
});
