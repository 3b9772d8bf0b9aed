import { EventEmitter, once } from "node:events";
import { deflateRawSync } from "node:zlib";
import mqtt, { type MqttClient } from "mqtt";
import type { Bundle } from "../../shared/bundle.ts";
import { reasonOf, systemCodeOf } from "../../shared/errors.ts";
import { parseJson, replySchema } from "../../shared/messages.ts";
import { type StandingMessage, standingMessageSchema } from "../../shared/standing.ts";
import type { Log } from "../../shared/terminal.ts";
import { HOUR_MS, MINUTE_MS, SECOND_MS } from "../../shared/time.ts";
import { topics } from "../../shared/topics.ts";
import { renew } from "./desk.ts";
import { mutualTls } from "./keys.ts";
import type { Outbox } from "./outbox.ts";
import { isDiskFault } from "./writes.ts";

const RECONNECT_MS = 2 * SECOND_MS;
/** The wait for a receipt doubles each time that it runs out, so that a slow link is not flooded. */
const RECEIPT_WAIT_MS = { first: 5 * SECOND_MS, longest: 5 * MINUTE_MS };
const RENEW_EVERY_MS = { answered: 12 * HOUR_MS, unanswered: MINUTE_MS };
const KEEPALIVE_S = 120;
const NOT_AUTHORISED = 5;

interface Events {
  standing: [StandingMessage];
  /** The gateway's clock, as of now. */
  time: [gatewayMs: number];
  receipt: [];
  revoked: [];
  renewed: [Bundle];
  /** A connection, or an attempt at one, has ended. */
  down: [];
}

/** Sends the outbox one batch at a time. Only the gateway's receipt counts, so MQTT's own acknowledgements are not used. */
export class Uplink extends EventEmitter<Events> {
  readonly #outbox: Outbox;
  readonly #wantsCheckpoint: () => boolean;
  readonly #log: Log;
  readonly #client: MqttClient;
  readonly #stopping = new AbortController();
  #bundle: Bundle;
  /** Records wait for the answer to the hello, which brings the time that they may need. */
  #stage: "down" | "greeting" | "sending" = "down";
  #resend: NodeJS.Timeout | undefined;
  #renewal: NodeJS.Timeout | undefined;
  #receiptWaitMs = RECEIPT_WAIT_MS.first;
  #hasHeard = false;
  #lastSaid = "";

  constructor(bundle: Bundle, outbox: Outbox, wantsCheckpoint: () => boolean, log: Log) {
    super();
    this.#bundle = bundle;
    this.#outbox = outbox;
    this.#wantsCheckpoint = wantsCheckpoint;
    this.#log = log;
    this.#client = mqtt.connect(bundle.gatewayUrl, {
      ...mutualTls(bundle),
      clientId: bundle.deviceId,
      reconnectPeriod: RECONNECT_MS,
      reconnectOnConnackError: true,
      keepalive: KEEPALIVE_S,
      resubscribe: false,
      queueQoSZero: false,
      // Its cache of every 16-bit number takes about 7 MB.
      writeCache: false,
    });
    this.#client.on("connect", () => this.#listen());
    this.#client.on("message", (topic, payload) => {
      this.#hasHeard = true;
      if (topic === topics.standing(bundle.deviceId)) this.#onStanding(payload.toString());
      else this.#onReply(payload.toString());
    });
    this.#client.on("error", (error) => this.#onError(error));
    this.#client.on("close", () => {
      this.#stage = "down";
      this.#stopWaiting();
      this.emit("down");
    });
    this.#renew();
  }

  /** Call after adding to the outbox. */
  send(): void {
    if (this.#stage === "down" || this.#resend) return;
    const { deviceId } = this.#bundle;
    if (this.#stage === "greeting") {
      const hello = { wantsCheckpoint: this.#wantsCheckpoint(), kept: this.#outbox.kept() };
      this.#client.publish(topics.hello(deviceId), JSON.stringify(hello));
    } else {
      const batch = this.#outbox.nextBatch();
      if (!batch) return;
      // The zero tells it from plain JSON.
      this.#client.publish(topics.records(deviceId), Buffer.concat([Buffer.of(0), deflateRawSync(batch)]));
    }
    this.#hasHeard = false;
    this.#resend = setTimeout(() => this.#onUnanswered(), this.#receiptWaitMs);
  }

  /** Resolves once every record has its receipt, however long that takes, or when `signal` ends the wait. */
  async drained(onWaiting: (records: number) => void = () => {}, signal?: AbortSignal): Promise<void> {
    for (let waiting = this.#outbox.waiting(); waiting > 0 && !signal?.aborted; waiting = this.#outbox.waiting()) {
      onWaiting(waiting);
      await once(this, "receipt", { signal }).catch(() => {});
    }
  }

  async stop(): Promise<void> {
    this.#stage = "down";
    this.#stopping.abort();
    clearTimeout(this.#renewal);
    this.#stopWaiting();
    this.removeAllListeners();
    this.#client.removeAllListeners("message").removeAllListeners("connect");
    await this.#client.endAsync(true);
  }

  #listen(): void {
    const { deviceId, gatewayUrl } = this.#bundle;
    this.#client.subscribe([topics.receipts(deviceId), topics.standing(deviceId)], (error) => {
      if (error || this.#stopping.signal.aborted) return;
      this.#say(`Connected to the gateway at ${gatewayUrl}.`);
      this.#stage = "greeting";
      this.send();
    });
  }

  #onError(error: Error): void {
    const { gatewayUrl } = this.#bundle;
    if (systemCodeOf(error) === NOT_AUTHORISED) {
      this.#say(`The gateway at ${gatewayUrl} has revoked this device, so it senses nothing. Its records are kept.`);
      this.emit("revoked");
    } else {
      this.#say(
        `The gateway at ${gatewayUrl} is not taking records (${reasonOf(error)}). They are kept, and I keep trying.`,
      );
    }
  }

  #onStanding(json: string): void {
    const message = parseJson(standingMessageSchema, json);
    if (!message) return;
    this.emit("time", message.gatewayMs);
    this.emit("standing", message);
    if (this.#stage !== "greeting") return;
    this.#stage = "sending";
    this.#onAnswered();
  }

  #onReply(json: string): void {
    const reply = parseJson(replySchema, json);
    if (!reply) return;
    if ("refused" in reply) {
      this.#say(`The gateway refused a batch: ${reply.refused}. The records are kept, and I keep trying.`);
      return;
    }
    if (reply.gatewayMs !== undefined) this.emit("time", reply.gatewayMs);
    try {
      // A receipt for nothing new answers a resend; acting on it would put two batches in flight for ever.
      if (reply.storeId !== this.#outbox.storeId) return;
      if (this.#outbox.markReceipted(reply.ranges, reply.gatewayMs ?? Date.now()) === 0) return;
    } catch (error) {
      // The batch is sent again later, and its receipt with it.
      if (isDiskFault(error)) return;
      throw error;
    }
    this.#onAnswered();
    this.emit("receipt");
  }

  #onAnswered(): void {
    this.#receiptWaitMs = RECEIPT_WAIT_MS.first;
    this.#stopWaiting();
    this.send();
  }

  /** Silence twice running may be a connection that is open only at our end. */
  #onUnanswered(): void {
    const isHalfOpen = !this.#hasHeard && this.#receiptWaitMs > RECEIPT_WAIT_MS.first;
    this.#receiptWaitMs = Math.min(2 * this.#receiptWaitMs, RECEIPT_WAIT_MS.longest);
    this.#stopWaiting();
    if (isHalfOpen) this.#client.stream.destroy();
    else this.send();
  }

  /** The old certificate goes on working, so an answer that is lost costs nothing. */
  async #renew(): Promise<void> {
    const answer = await renew(this.#bundle, this.#stopping.signal).catch(() => undefined);
    if (this.#stopping.signal.aborted) return;
    if (answer?.renewed) {
      this.emit("renewed", answer.renewed);
      this.#bundle = answer.renewed;
      Object.assign(this.#client.options, mutualTls(answer.renewed));
    }
    this.#renewal = setTimeout(() => this.#renew(), RENEW_EVERY_MS[answer ? "answered" : "unanswered"]);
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
