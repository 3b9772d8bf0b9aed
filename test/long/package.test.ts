import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../hardware/prepared.ts";
import { tempFolder } from "../support/files.ts";
import { expectWorkingCommands, expectWorkingExamples, install, run } from "../support/package.ts";

/** Of what is committed. */
function freshClone() {
  const folder = tempFolder();
  run(ROOT, "git", "clone", "--quiet", ROOT, folder);
  return folder;
}

test("from a git URL, in an empty folder, the commands and the library's examples work", async () => {
  const folder = install(`git+file://${freshClone()}`);
  await expectWorkingCommands(folder);
  expectWorkingExamples(folder);
});

test.each([22, 24])("the README's test command passes on Node %i", (major) => {
  const [node, clone] = [join(tempFolder(), "node"), freshClone()];
  run(clone, "micromamba", "create", "-y", "-q", "-p", node, "-c", "conda-forge", `nodejs=${major}`);
  // SQLite is compiled against that Node's own headers. They lack libuv's, so the optional addons are left out.
  const withNode = ["env", `PATH=${node}/bin:${process.env.PATH}`, `npm_config_nodedir=${node}`, "NO_COLOR=1"];
  expect(run(clone, ...withNode, "node", "--version")).toMatch(`v${major}.`);
  expect(run(clone, ...withNode, "sh", "-c", "npm ci && npm test")).toMatch(/Tests +\d+ passed/);
});
