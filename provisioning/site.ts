import { randomUUID } from "node:crypto";
import { hostname, networkInterfaces } from "node:os";
import { newKeyPair } from "../device/sync/keys.ts";
import type { Gateway, GatewayOptions } from "../gateway/gateway.ts";
import { spendCode } from "../gateway/store/codes.ts";
import { assignDevice, noteRenewal } from "../gateway/store/devices.ts";
import { eventsOf } from "../gateway/store/events.ts";
import type { Population } from "../gateway/store/schema.ts";
import { openOrCreateStore, type Store } from "../gateway/store/store.ts";
import type { Bundle, Certified } from "../shared/bundle.ts";
import type { Clock } from "../shared/time.ts";
import { Authority, DEVICE_LIFE_MS } from "./authority.ts";

/** A gateway's data folder: its store and its authority. Whoever opens it first sets it up. */
export class Site {
  readonly store: Store;
  readonly authority: Authority;
  readonly #population: Population;
  readonly #clock: Clock;

  private constructor(store: Store, authority: Authority, population: Population, clock: Clock) {
    this.store = store;
    this.authority = authority;
    this.#population = population;
    this.#clock = clock;
  }

  static async open(dataDir: string, population: Population, clock: Clock): Promise<Site> {
    const store = await openOrCreateStore(dataDir, population);
    return new Site(store, await Authority.openOrCreate(dataDir, clock.utcMs()), population, clock);
  }

  /** `deliver` runs first, so that a bundle which cannot be handed over enrols nobody. */
  async enrol(personId: string, gatewayUrl: string, deliver: (bundle: Bundle) => void = () => {}): Promise<Bundle> {
    const { publicKeyPem, keyPem } = newKeyPair();
    const { certified, assignment } = await this.#certify(personId, publicKeyPem);
    const bundle: Bundle = { version: 1, gatewayUrl, ...certified, keyPem };
    deliver(bundle);
    await this.store.transaction().execute((transaction) => assignDevice(transaction, assignment));
    return bundle;
  }

  /** Undefined if another device has spent the code first. */
  async enrolByCode(code: string, personId: string, publicKeyPem: string): Promise<Certified | undefined> {
    const { certified, assignment } = await this.#certify(personId, publicKeyPem);
    return this.store.transaction().execute(async (transaction) => {
      if (!(await spendCode(transaction, code))) return undefined;
      await assignDevice(transaction, assignment);
      return certified;
    });
  }

  /** The gateway's clock decides, since a device's may be years out. */
  async renewIfDue(deviceId: string, certifiedUntilMs: number, publicKeyPem: string): Promise<string | undefined> {
    const nowMs = this.#clock.utcMs();
    if (certifiedUntilMs - nowMs > DEVICE_LIFE_MS / 2) return undefined;
    const certificatePem = await this.authority.forDevice(deviceId, publicKeyPem, nowMs);
    await noteRenewal(this.store, deviceId, nowMs + DEVICE_LIFE_MS);
    return certificatePem;
  }

  async serve(options: Omit<GatewayOptions, "store" | "credentials" | "onDesk" | "clock">): Promise<Gateway> {
    const [{ startGateway }, { openDesk }] = await Promise.all([import("../gateway/gateway.ts"), import("./desk.ts")]);
    const addresses = Object.values(networkInterfaces()).flatMap((list = []) => list.map(({ address }) => address));
    const names = new Set([options.host, "localhost", hostname(), ...addresses]);
    const credentials = await this.authority.forGateway([...names], this.#clock.utcMs());
    const onDesk = await openDesk(this, this.#clock);
    return startGateway({ ...options, store: this.store, credentials, onDesk, clock: this.#clock });
  }

  close(): Promise<void> {
    return this.store.destroy();
  }

  async #certify(personId: string, publicKeyPem: string) {
    const [deviceId, assignmentId, nowMs] = [randomUUID(), randomUUID(), this.#clock.utcMs()];
    const certified: Certified = {
      deviceId,
      assignmentId,
      simulated: this.#population === "simulated",
      inheritsMind: (await eventsOf(this.store, personId, "checkpoint", 1)).length > 0,
      authorityPem: this.authority.certificatePem,
      certificatePem: await this.authority.forDevice(deviceId, publicKeyPem, nowMs),
    };
    const certifiedUntilMs = nowMs + DEVICE_LIFE_MS;
    return { certified, assignment: { id: assignmentId, deviceId, personId, startedMs: nowMs, certifiedUntilMs } };
  }
}
