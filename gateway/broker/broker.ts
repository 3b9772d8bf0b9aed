import { once } from "node:events";
import type { AddressInfo, Socket } from "node:net";
import { createServer, type TLSSocket } from "node:tls";
import { promisify } from "node:util";
import { Aedes } from "aedes";
import type { Credentials } from "../../shared/bundle.ts";
import { messageOf } from "../../shared/errors.ts";
import type { Reply } from "../../shared/messages.ts";
import type { Log } from "../../shared/terminal.ts";
import { topics } from "../../shared/topics.ts";

export interface BrokerOptions {
  host: string;
  port: number;
  credentials: Credentials;
  isEnrolled(deviceId: string): Promise<boolean>;
  onBatch(deviceId: string, payload: Buffer): Promise<Reply>;
  log: Log;
}

export interface Broker {
  port: number;
  stop(): Promise<void>;
}

/** MQTT over mutual TLS. A device is the name in its certificate, and may use only its own two topics. */
export async function startBroker({
  host,
  port,
  credentials,
  isEnrolled,
  onBatch,
  log,
}: BrokerOptions): Promise<Broker> {
  const aedes = await Aedes.createBroker({
    authenticate(client, _user, _password, done) {
      // The client id must match too, or one device could take over another's connection.
      if (client.id !== (client.conn as TLSSocket).getPeerCertificate().subject?.CN) return done(null, false);
      isEnrolled(client.id).then(
        (enrolled) => done(null, enrolled),
        (error) => done(error, false),
      );
    },
    authorizeSubscribe(client, subscription, done) {
      done(null, subscription.topic === topics.receipts(client.id) ? subscription : null);
    },
    authorizePublish(client, packet, done) {
      if (!client || packet.topic !== topics.records(client.id)) return done(new Error("not this device's topic"));
      packet.retain = false;
      answer(client.id, Buffer.from(packet.payload)).then(() => done(), done);
    },
  });

  async function answer(deviceId: string, payload: Buffer): Promise<void> {
    const reply = await onBatch(deviceId, payload).catch((error): Reply => {
      log(`A batch from device ${deviceId} could not be stored (${messageOf(error)}). The device will send it again.`);
      return { refused: "it could not be stored" };
    });
    const packet = { cmd: "publish", qos: 0, dup: false, retain: false } as const;
    await promisify(aedes.publish.bind(aedes))({
      ...packet,
      topic: topics.receipts(deviceId),
      payload: JSON.stringify(reply),
    });
  }

  const tls = { ca: credentials.authorityPem, cert: credentials.certificatePem, key: credentials.keyPem };
  const server = createServer({ ...tls, requestCert: true, rejectUnauthorized: true, noDelay: true }, (socket) =>
    aedes.handle(socket),
  );
  const sockets = new Set<Socket>();
  server.on("connection", (socket: Socket) => sockets.add(socket.once("close", () => sockets.delete(socket))));

  async function stop(): Promise<void> {
    server.close();
    await new Promise<void>((resolve) => aedes.close(resolve));
    for (const socket of sockets) socket.destroy();
  }
  try {
    await once(server.listen(port, host), "listening");
  } catch (error) {
    await stop();
    throw error;
  }
  return { port: (server.address() as AddressInfo).port, stop };
}
