import type { TLSSocket } from "node:tls";
import type { Credentials } from "../../shared/bundle.ts";
import type { Reply } from "../../shared/messages.ts";
import type { Log } from "../../shared/terminal.ts";
import type { Clock } from "../../shared/time.ts";
import type { Store } from "../store/store.ts";
import { type Broker, startBroker } from "./broker.ts";
import { Fleet } from "./fleet.ts";
import { openDevicePort } from "./port.ts";

export interface DeviceSideOptions {
  store: Store;
  credentials: Credentials;
  host: string;
  port: number;
  /** Serves enrolment and renewal, which need the authority. */
  onDesk(socket: TLSSocket): void;
  onBatch(deviceId: string, payload: Buffer): Promise<Reply>;
  allowsHello(deviceId: string, payload: Buffer): boolean;
  clock: Clock;
  log: Log;
}

/** All that faces the devices: the port, the broker behind it, and the fleet's standing. */
export async function serveDevices({ store, clock, log, onBatch, allowsHello, ...listening }: DeviceSideOptions) {
  const broker: Broker = await startBroker({
    isEnrolled: (deviceId) => fleet.admit(deviceId),
    onArrived: (deviceId) => fleet.arrived(deviceId),
    onGone: (deviceId) => fleet.left(deviceId),
    onHello: async (deviceId, payload) => {
      if (allowsHello(deviceId, payload)) await fleet.greet(deviceId, payload);
    },
    onBatch: async (deviceId, payload) => ({ ...(await onBatch(deviceId, payload)), gatewayMs: clock.utcMs() }),
    log,
  });
  const fleet = new Fleet(store, clock, broker, log);
  const stop = async () => {
    await broker.stop();
    await fleet.stop();
  };
  const { port, close } = await openDevicePort({ ...listening, onMqtt: broker.accept }).catch(async (error) => {
    await stop();
    throw error;
  });
  return {
    port,
    async stop() {
      close();
      await stop();
    },
  };
}
