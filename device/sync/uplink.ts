import { EventEmitter, once } from "node:events";
import { checkServerIdentity, type PeerCertificate } from "node:tls";
import mqtt, { type MqttClient } from "mqtt";
import type { Bundle } from "../../shared/bundle.ts";
import { messageOf, systemCodeOf } from "../../shared/errors.ts";
import { parseJson, replySchema } from "../../shared/messages.ts";
import type { Log } from "../../shared/terminal.ts";
import { MINUTE_MS, SECOND_MS } from "../../shared/time.ts";
import { GATEWAY_NAME, topics } from "../../shared/topics.ts";
import type { Outbox } from "./outbox.ts";

const RECONNECT_MS = 2 * SECOND_MS;
/** The wait for a receipt doubles each time that it runs out, so that a slow link is not flooded. */
const RECEIPT_WAIT_MS = { first: 5 * SECOND_MS, longest: 5 * MINUTE_MS };

/** Sends the outbox one batch at a time. Only the gateway's receipt counts, so MQTT's own acknowledgements are not used. */
export class Uplink {
  readonly #bundle: Bundle;
  readonly #outbox: Outbox;
  readonly #log: Log;
  readonly #client: MqttClient;
  readonly #events = new EventEmitter();
  #listening = false;
  #resend: NodeJS.Timeout | undefined;
  #receiptWaitMs = RECEIPT_WAIT_MS.first;
  #lastSaid = "";

  constructor(bundle: Bundle, outbox: Outbox, log: Log) {
    this.#bundle = bundle;
    this.#outbox = outbox;
    this.#log = log;
    const tls = {
      ca: bundle.authorityPem,
      cert: bundle.certificatePem,
      key: bundle.keyPem,
      checkServerIdentity: (_: string, certificate: PeerCertificate) => checkServerIdentity(GATEWAY_NAME, certificate),
    };
    this.#client = mqtt.connect(bundle.gatewayUrl, {
      ...tls,
      clientId: bundle.deviceId,
      reconnectPeriod: RECONNECT_MS,
      reconnectOnConnackError: true,
      resubscribe: false,
      queueQoSZero: false,
    });
    this.#client.on("connect", () => this.#listen());
    this.#client.on("message", (_, payload) => this.#onReply(payload.toString()));
    this.#client.on("error", (error) => {
      const reason = messageOf(error).trim() || String(systemCodeOf(error));
      this.#say(
        `The gateway at ${bundle.gatewayUrl} is not taking records (${reason}). They are kept, and I keep trying.`,
      );
    });
    this.#client.on("close", () => {
      this.#listening = false;
      this.#stopWaiting();
    });
  }

  /** Call after adding to the outbox. */
  send(): void {
    if (!this.#listening || this.#resend) return;
    const batch = this.#outbox.nextBatch();
    if (!batch) return;
    this.#client.publish(topics.records(this.#bundle.deviceId), batch);
    this.#resend = setTimeout(() => {
      this.#receiptWaitMs = Math.min(2 * this.#receiptWaitMs, RECEIPT_WAIT_MS.longest);
      this.#stopWaiting();
      this.send();
    }, this.#receiptWaitMs);
  }

  /** Resolves once every record has its receipt, however long that takes. */
  async drained(onWaiting: (records: number) => void = () => {}): Promise<void> {
    for (let waiting = this.#outbox.waiting(); waiting > 0; waiting = this.#outbox.waiting()) {
      onWaiting(waiting);
      await once(this.#events, "receipt");
    }
  }

  async stop(): Promise<void> {
    this.#listening = false;
    this.#stopWaiting();
    this.#client.removeAllListeners("message").removeAllListeners("connect");
    await this.#client.endAsync(true);
  }

  #listen(): void {
    this.#client.subscribe(topics.receipts(this.#bundle.deviceId), (error) => {
      if (error) return;
      this.#say(`Connected to the gateway at ${this.#bundle.gatewayUrl}.`);
      this.#listening = true;
      this.send();
    });
  }

  #onReply(json: string): void {
    const reply = parseJson(replySchema, json);
    if (!reply) return;
    if ("refused" in reply) {
      this.#say(`The gateway refused a batch: ${reply.refused}. The records are kept, and I keep trying.`);
      return;
    }
    // A receipt for nothing new answers a resend; acting on it would put two batches in flight for ever.
    if (reply.storeId !== this.#outbox.storeId || this.#outbox.markReceipted(reply.ranges) === 0) return;
    this.#receiptWaitMs = RECEIPT_WAIT_MS.first;
    this.#stopWaiting();
    this.send();
    this.#events.emit("receipt");
  }

  #stopWaiting(): void {
    clearTimeout(this.#resend);
    this.#resend = undefined;
  }

  #say(message: string): void {
    if (message !== this.#lastSaid) this.#log(message);
    this.#lastSaid = message;
  }
}
