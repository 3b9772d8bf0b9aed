import { get } from "node:https";
import { range } from "d3-array";
import { expect, onTestFinished, test } from "vitest";
import { resetPassword } from "../../gateway/store/accounts.ts";
import { HOUR_MS, MINUTE_MS } from "../../shared/time.ts";
import { minuteAt } from "../support/signals.ts";
import { cookieFrom, runningSite, START_MS } from "../support/site.ts";

const ask = ({ gateway }, path, cookie = "") => fetch(gateway.dashboardUrl + path, { headers: { cookie } });
const signIn = ({ gateway }, name, password) =>
  fetch(`${gateway.dashboardUrl}/login`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ name, password }),
  });

test("health is open, and all under /api needs a login", async () => {
  const running = await runningSite();
  await running.addPerson("p01", [minuteAt(0)]);
  expect((await ask(running, "/healthz")).status).toBe(200);
  for (const path of [
    "/api/people",
    "/api/people/p01",
    "/api/people/p01/timeline",
    "/api/people/nobody",
    "/api/other",
    "/%61pi/people",
  ]) {
    expect((await ask(running, path)).status, path).toBe(401);
    expect((await ask(running, path, "insula_session=guess")).status, path).toBe(401);
  }
});

test("a link and a session both expire", async () => {
  let nowMs = Date.now();
  const running = await runningSite({ clock: { utcMs: () => nowMs } });
  const link = await running.gateway.signInLink(MINUTE_MS);
  const cookie = await cookieFrom(link);
  nowMs += MINUTE_MS;
  expect(await cookieFrom(link)).toBeUndefined();
  expect((await ask(running, "/api/people", cookie)).status).toBe(200);
  nowMs += 12 * HOUR_MS;
  expect((await ask(running, "/api/people", cookie)).status).toBe(401);
});

test("there is no default password, a reset ends sessions, and guessing is cut short", async () => {
  const running = await runningSite();
  expect((await signIn(running, "admin", "")).status).toBe(401);
  const response = await signIn(running, "admin", await resetPassword(running.site.store, "admin"));
  expect(response.headers.get("set-cookie")).toMatch(/HttpOnly; SameSite=Strict/);
  const [cookie] = response.headers.get("set-cookie").split(";");
  expect((await ask(running, "/api/people", cookie)).status).toBe(200);
  await resetPassword(running.site.store, "admin");
  expect((await ask(running, "/api/people", cookie)).status).toBe(401);

  const statuses = [];
  for (const guess of range(9)) statuses.push((await signIn(running, "admin", `${guess}`)).status);
  expect(statuses).toEqual([...Array(8).fill(401), 429]);
});

test("the timeline averages what was seen, and leaves gaps as gaps", async () => {
  const running = await runningSite();
  const noPulse = { seconds: 0, gap: "poor-signal", bpm: null, rmssdMs: null, quality: 0.2 };
  const minutes = [
    minuteAt(0, { bpm: 60 }),
    minuteAt(1, { bpm: 80 }),
    { ...minuteAt(2), pulse: noPulse },
    { ...minuteAt(600), pulse: noPulse },
  ];
  await running.addPerson("a/b é", minutes);
  const cookie = await cookieFrom(await running.gateway.signInLink(MINUTE_MS));
  const { bucketMs, buckets } = await (
    await ask(running, "/api/people/a%2Fb%20%C3%A9/timeline?range=day", cookie)
  ).json();
  expect(bucketMs).toBe(5 * MINUTE_MS);
  expect(buckets).toMatchObject([
    {
      startMs: START_MS,
      summarisedSeconds: 180,
      heartRateBpm: 70,
      coverage: { pulse: { seconds: 120, gap: "poor-signal" }, speech: { seconds: 0, gap: "no-sensor" } },
    },
    { startMs: START_MS + 600 * MINUTE_MS, heartRateBpm: null, coverage: { face: { seconds: 60, gap: null } } },
  ]);
  expect(await (await ask(running, "/api/people", cookie)).json()).toMatchObject([
    {
      id: "a/b é",
      simulated: false,
      latest: { zone: "Europe/Madrid", calibrated: false },
      mood: { atMs: START_MS + 600 * MINUTE_MS },
    },
  ]);
  expect((await ask(running, "/api/people/nobody/timeline", cookie)).status).toBe(404);
});

test("on any address but loopback's own, the dashboard is HTTPS", async () => {
  const running = await runningSite();
  const { authorityPem } = await running.enrol("p01");
  // Still this machine only, but spelled so that the gateway cannot take it for loopback.
  const gateway = await running.site.serve({ host: "127.1", httpPort: 0, mqttPort: 0, log: () => {} });
  onTestFinished(gateway.stop);
  const url = `https://127.0.0.1:${new URL(gateway.dashboardUrl).port}/healthz`;
  const response = await new Promise((resolve, reject) => get(url, { ca: authorityPem }, resolve).on("error", reject));
  expect(response.statusCode).toBe(200);
});
