import { execFileSync } from "node:child_process";
import { range } from "d3-array";
import { chromium } from "playwright-core";
import { expect, onTestFinished, test } from "vitest";
import { insula } from "../support/cli.ts";
import { minuteAt } from "../support/signals.ts";
import { runningSite } from "../support/site.ts";

async function openPage() {
  const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  const browser = await chromium.launch({ executablePath });
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  const [faults, origins] = [[], new Set()];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => /Content Security/.test(message.text()) && faults.push(message.text()));
  page.on("request", (request) => origins.add(new URL(request.url()).origin));
  return { page, faults, origins };
}

test("a clinician signs in, reads one person's mood, heart rate and gap, and signs out", async () => {
  const running = await runningSite();
  const name = "<img src=x onerror=alert(1)>";
  await running.addPerson(
    name,
    [...range(0, 60), ...range(120, 180)].map((i) => minuteAt(i, { valence: 0.6, bpm: 64 })),
  );
  await running.enrol("new");
  const password = (await insula(["password", "--data", running.dataDir, "--name", "clinician"])).stdout.trim();
  const { page, faults, origins } = await openPage();
  const signIn = async (attempt) => {
    await page.getByLabel("Name").fill("clinician");
    await page.getByLabel("Password").fill(attempt);
    await page.keyboard.press("Enter");
  };

  await page.goto(running.gateway.dashboardUrl);
  await signIn("wrong");
  expect(await page.getByRole("alert").innerText()).toMatch(/do not match/);
  await signIn(password);
  expect(await page.getByRole("row", { name: /^new/ }).innerText()).toMatch(/No estimate yet/);
  await page.getByRole("link", { name }).click();

  const mood = page.getByRole("img", { name: /^Estimated mood.*90% interval/ });
  const { width } = await mood.boundingBox();
  const readoutAt = async (share) => {
    await mood.hover({ position: { x: share * width, y: 100 } });
    return page.locator(".readout").allInnerTexts();
  };
  // Madrid is an hour ahead of the stored times.
  expect(await readoutAt(0.2)).toMatchObject(
    [/^1 Mar 2026, 10:\d\d: mood \+0\.\d\d \(90%/, /mood/, /64 bpm/].map((text) => expect.stringMatching(text)),
  );
  expect((await readoutAt(0.5))[0]).toMatch(/11:\d\d: no summary received/);
  expect(await page.locator("main").innerText()).toMatch(
    /Uncalibrated[\s\S]*Face 67% of the time[\s\S]*Speech 0% of the time; the rest is mostly "no sensor"/,
  );

  await page.getByRole("button", { name: "Sign out" }).click();
  await page.getByLabel("Password").waitFor();
  await page.reload();
  await page.getByLabel("Password").waitFor();
  expect(faults).toEqual([]);
  expect([...origins]).toEqual([running.gateway.dashboardUrl]);
});

test("a link signs in, and simulated people are labelled on every page", async () => {
  const running = await runningSite({ population: "simulated" });
  await running.enrol("someone");
  const { page } = await openPage();
  await page.goto(await running.gateway.signInLink(60_000));
  expect(await page.getByRole("row", { name: /someone/ }).innerText()).toMatch(/Simulated/);
  await page.getByRole("link", { name: "someone" }).click();
  await page.getByText("No summary has arrived").waitFor();
  expect(await page.locator("main").innerText()).toMatch(/No real person is shown/);
});
