import { type AddressInfo, isIPv6 } from "node:net";
import { hostname } from "node:os";
import type { Credentials } from "../shared/bundle.ts";
import { InsulaError, messageOf, systemCodeOf } from "../shared/errors.ts";
import type { Log } from "../shared/terminal.ts";
import type { Clock } from "../shared/time.ts";
import { createServer } from "./api/server.ts";
import { type DeviceSideOptions, serveDevices } from "./broker/devices.ts";
import { Intake } from "./ingest/intake.ts";
import { startWatch } from "./insight/watch.ts";
import { withoutRepeats } from "./log.ts";
import { addAccount } from "./store/accounts.ts";
import { populationOf, type Store } from "./store/store.ts";
import { issueToken } from "./store/tokens.ts";

export interface GatewayOptions {
  store: Store;
  credentials: Credentials;
  host: string;
  /** 0 takes any free port. */
  httpPort: number;
  mqttPort: number;
  onDesk: DeviceSideOptions["onDesk"];
  clock: Clock;
  log: Log;
}

export interface Gateway {
  dashboardUrl: string;
  mqttUrl: string;
  signInLink(lifeMs: number, account?: string): Promise<string>;
  stop(): Promise<void>;
}

/** The gateway's root: broker -> ingest -> store -> insight -> dashboard. */
export async function startGateway({
  store,
  credentials,
  host,
  httpPort,
  mqttPort,
  onDesk,
  clock,
  log: logEverything,
}: GatewayOptions): Promise<Gateway> {
  const log = withoutRepeats(logEverything, clock);
  const intake = new Intake({ store, population: await populationOf(store), clock, log, logState: logEverything });
  // Health data never crosses a network in the clear.
  const isLoopback = /^(localhost|127(\.\d+){3}|::1)$/.test(host);
  const name = host === "0.0.0.0" || host === "::" ? hostname() : isIPv6(host) ? `[${host}]` : host;
  const broker = await serveDevices({
    store,
    clock,
    host,
    port: mqttPort,
    credentials,
    onDesk,
    onBatch: (deviceId, payload) => intake.take(deviceId, payload),
    allowsHello: (deviceId, payload) => intake.allowsHello(deviceId, payload),
    log,
  }).catch((error) => {
    throw cannotListen(error, host, mqttPort, "--mqtt-port");
  });
  const mqttUrl = `mqtts://${name}:${broker.port}`;
  const server = await createServer(
    { store, clock, log, mqttUrl, health: intake.health },
    isLoopback ? undefined : credentials,
  );
  await server.listen({ host, port: httpPort }).catch(async (error) => {
    await broker.stop();
    throw cannotListen(error, host, httpPort, "--http-port");
  });
  intake.start();
  const watch = startWatch(store, clock, log);

  const dashboardUrl = `${isLoopback ? "http" : "https"}://${name}:${(server.server.address() as AddressInfo).port}`;
  return {
    dashboardUrl,
    mqttUrl,
    signInLink: async (lifeMs, account = "admin") => {
      if (account === "admin") await addAccount(store, account, "admin");
      return `${dashboardUrl}/login?token=${await issueToken(store, { purpose: "link", account, lifeMs }, clock.utcMs())}`;
    },
    stop: async () => {
      await Promise.all([broker.stop(), server.close(), watch.stop(), intake.stop()]);
    },
  };
}

function cannotListen(error: unknown, host: string, port: number, option: string): InsulaError {
  switch (systemCodeOf(error)) {
    case "EADDRINUSE":
      return new InsulaError(
        "port-in-use",
        `Port ${port} is already in use`,
        `Stop the program that has it, or choose another with ${option}`,
      );
    case "EACCES":
      return new InsulaError(
        "bad-setting",
        `This user may not listen on port ${port}`,
        `Choose one above 1023 with ${option}`,
      );
    default:
      return new InsulaError(
        "bad-setting",
        `Cannot listen on ${host} (${messageOf(error)})`,
        "Give --host an address of this machine",
      );
  }
}
