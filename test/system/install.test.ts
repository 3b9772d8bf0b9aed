import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { insula } from "../support/cli.ts";
import { tempFolder } from "../support/files.ts";

const analyze = (...words) => spawnSync("systemd-analyze", words, { encoding: "utf8" });

test.each(["device", "gateway"])("systemd finds the %s's unit sound and well confined", async (role) => {
  const root = tempFolder();
  await insula(["provision", "install", "--root", root, "--host", 'odd "%h $HOME']);
  const unit = join(root, `etc/systemd/system/insula-${role}.service`);
  expect(analyze("verify", unit)).toMatchObject({ status: 0, stdout: "", stderr: "" });
  const exposure = analyze("security", "--offline=true", unit).stdout.match(/exposure level.*: ([\d.]+)/)[1];
  expect(Number(exposure)).toBeLessThan(2.5);

  expect(spawnSync("systemd-sysusers", [`--root=${root}`]).status).toBe(0);
  expect(readFileSync(join(root, "etc/passwd"), "utf8")).toContain(`insula-${role}:`);
});

test("installing again keeps the technician's settings", async () => {
  const root = tempFolder();
  const settings = join(root, "var/lib/insula-device/settings.toml");
  await insula(["provision", "install", "device", "--root", root]);
  writeFileSync(settings, 'placement = "worn"');
  expect((await insula(["provision", "install", "device", "--root", root])).status).toBe(0);
  expect(readFileSync(settings, "utf8")).toBe('placement = "worn"');
});
