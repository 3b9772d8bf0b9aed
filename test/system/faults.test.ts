import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { gatewayProcess, insula, start } from "../support/cli.ts";
import { endure, expectExactlyWhatWasMade, gatewayServer, pulseRecordings } from "../support/faults.ts";

test("after kills, lost receipts, a half-open connection and a flapping link, the gateway has exactly what was made", async () => {
  const site = await gatewayProcess();
  const faults = [
    "device",
    "gateway",
    "device",
    "lost receipts",
    "device",
    "half-open connection",
    "gateway",
    "flapping link",
  ];
  await endure(site, { gateway: gatewayServer(site) }, faults, 1);
});

test("a device whose disk fills says so, waits, and loses nothing once there is room", async () => {
  const [site, recording] = [await gatewayProcess(), pulseRecordings()];
  const device = start([...site.device, ...recording(0)]);
  const limitFiles = (bytes) => execFileSync("prlimit", ["--pid", `${device.pid}`, `--fsize=${bytes}:`]);
  limitFiles(300_000);
  await device.printed(/The disk is full or failing/);
  expect((await insula([...site.device])).stderr).toMatch(/Another Insula is using/);
  expect((await site.exported()).length).toBeLessThan(60);

  limitFiles("unlimited");
  expect(await device.ended).toMatchObject({ status: 0, stderr: expect.stringMatching(/takes records again/) });
  await expectExactlyWhatWasMade(site, 180);
});
