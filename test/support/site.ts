import mqtt from "mqtt";
import { onTestFinished } from "vitest";
import { Device } from "../../device/device.ts";
import { Site } from "../../provisioning/site.ts";
import { systemClock } from "../../shared/time.ts";
import { engine } from "./engine.ts";
import { tempFolder } from "./files.ts";

export const START_MS = Date.UTC(2026, 2, 1, 9);
export const SPELL = { startMs: START_MS, zone: "Europe/Madrid", clockTrusted: true, source: "recording" };

/** A real gateway in this process: broker, TLS, store and HTTP, on free loopback ports. */
export async function runningSite({ population = "real", clock = systemClock } = {}) {
  const dataDir = tempFolder();
  const site = await Site.open(dataDir, population, clock, await engine.postgres?.newDatabase());
  const logs = [];
  const serve = (mqttPort) => site.serve({ host: "127.0.0.1", httpPort: 0, mqttPort, log: (line) => logs.push(line) });
  const running = {
    site,
    dataDir,
    logs,
    gateway: await serve(0),
    enrol: (person) => site.enrol(person, running.gateway.mqttUrl),
    summaries: () => site.store.selectFrom("summaries").selectAll().orderBy("startMs").execute(),
    async startAgain() {
      running.gateway = await serve(Number(new URL(running.gateway.mqttUrl).port));
    },
    /** Enrols a person whose device has sent these minutes. */
    async addPerson(person, minutes, spell = SPELL) {
      const { device } = runningDevice(await running.enrol(person));
      device.record(minutes, spell);
      await device.uplink.drained();
    },
  };
  onTestFinished(async () => {
    await running.gateway.stop();
    await site.close();
  });
  return running;
}

export function runningDevice(bundle, dataDir = tempFolder()) {
  const logs = [];
  const device = new Device({ dataDir, bundle, clock: systemClock, log: (line) => logs.push(line) });
  onTestFinished(() => device.stop());
  return { device, dataDir, logs };
}

/** A bare MQTT client with a bundle's credentials. */
export async function connectAs(bundle, overrides = {}) {
  const tls = { ca: bundle.authorityPem, cert: bundle.certificatePem, key: bundle.keyPem };
  const client = await mqtt.connectAsync(
    bundle.gatewayUrl,
    { ...tls, clientId: bundle.deviceId, reconnectPeriod: 0, ...overrides },
    false,
  );
  onTestFinished(() => client.endAsync(true));
  return client;
}

/** The session cookie that a sign-in link gives. */
export async function cookieFrom(link) {
  return (await fetch(link, { redirect: "manual" })).headers.get("set-cookie")?.split(";")[0];
}
