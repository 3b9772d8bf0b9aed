import { randomUUID, X509Certificate } from "node:crypto";
import { hostname, networkInterfaces } from "node:os";
import type { Gateway, GatewayOptions } from "../gateway/gateway.ts";
import { assignDevice } from "../gateway/store/devices.ts";
import type { Population } from "../gateway/store/schema.ts";
import { openOrCreateStore, type Store } from "../gateway/store/store.ts";
import type { Bundle } from "../shared/bundle.ts";
import type { Clock } from "../shared/time.ts";
import { Authority } from "./authority.ts";

/** A gateway's data folder: its store and its authority. Whoever opens it first sets it up. */
export class Site {
  readonly store: Store;
  readonly #authority: Authority;
  readonly #population: Population;
  readonly #clock: Clock;

  private constructor(store: Store, authority: Authority, population: Population, clock: Clock) {
    this.store = store;
    this.#authority = authority;
    this.#population = population;
    this.#clock = clock;
  }

  static async open(dataDir: string, population: Population, clock: Clock): Promise<Site> {
    const store = await openOrCreateStore(dataDir, population);
    return new Site(store, await Authority.openOrCreate(dataDir, clock.utcMs()), population, clock);
  }

  /** `deliver` runs first, so that a bundle which cannot be handed over enrols nobody. */
  async enrol(personId: string, gatewayUrl: string, deliver: (bundle: Bundle) => void = () => {}): Promise<Bundle> {
    const [deviceId, assignmentId, nowMs] = [randomUUID(), randomUUID(), this.#clock.utcMs()];
    const simulated = this.#population === "simulated";
    const credentials = await this.#authority.forDevice(deviceId, nowMs);
    const bundle: Bundle = { version: 1, gatewayUrl, deviceId, assignmentId, simulated, ...credentials };
    deliver(bundle);
    const certifiedUntilMs = Date.parse(new X509Certificate(credentials.certificatePem).validTo);
    await this.store
      .transaction()
      .execute((transaction) =>
        assignDevice(transaction, { id: assignmentId, deviceId, personId, startedMs: nowMs, certifiedUntilMs }),
      );
    return bundle;
  }

  async serve(options: Pick<GatewayOptions, "host" | "httpPort" | "mqttPort" | "log">): Promise<Gateway> {
    const { startGateway } = await import("../gateway/gateway.ts");
    const addresses = Object.values(networkInterfaces()).flatMap((list = []) => list.map(({ address }) => address));
    const names = new Set([options.host, "localhost", hostname(), ...addresses]);
    const credentials = await this.#authority.forGateway([...names], this.#clock.utcMs());
    return startGateway({ ...options, store: this.store, credentials, clock: this.#clock });
  }

  close(): Promise<void> {
    return this.store.destroy();
  }
}
