import "reflect-metadata";
import { createPrivateKey, KeyObject, randomUUID, webcrypto } from "node:crypto";
import { existsSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { isIP } from "node:net";
import { join } from "node:path";
import * as x509 from "@peculiar/x509";
import type { Credentials } from "../shared/bundle.ts";
import { DAY_MS } from "../shared/time.ts";
import { GATEWAY_NAME } from "../shared/topics.ts";

const ALGORITHM = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
/** A Pi with no clock battery may wake in 1970, and must still be able to connect. */
const NOT_BEFORE = new Date(0);
const YEAR_MS = 365 * DAY_MS;
const AUTHORITY_LIFE_MS = 30 * YEAR_MS;
const CERTIFICATE_LIFE_MS = 10 * YEAR_MS;

const newKeys = () => webcrypto.subtle.generateKey(ALGORITHM, true, ["sign", "verify"]);
const toPem = (key: webcrypto.CryptoKey) => KeyObject.from(key).export({ type: "pkcs8", format: "pem" }).toString();

/** One gateway's own certificate authority, kept in its data folder. */
export class Authority {
  readonly #certificatePem: string;
  readonly #keyPem: string;

  private constructor(folder: string) {
    this.#certificatePem = readFileSync(join(folder, "certificate.pem"), "utf8");
    this.#keyPem = readFileSync(join(folder, "key.pem"), "utf8");
  }

  static async openOrCreate(dataDir: string, nowMs: number): Promise<Authority> {
    const folder = join(dataDir, "authority");
    if (!existsSync(folder)) await create(folder, nowMs);
    return new Authority(folder);
  }

  /** `addresses` are for browsers; devices look only for `GATEWAY_NAME`. */
  forGateway(addresses: string[], nowMs: number): Promise<Credentials> {
    const names = [GATEWAY_NAME, ...addresses].map((value) => ({
      type: isIP(value) ? ("ip" as const) : ("dns" as const),
      value,
    }));
    return this.#issue(GATEWAY_NAME, nowMs, [
      new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
      new x509.SubjectAlternativeNameExtension(names),
    ]);
  }

  /** Good only as a client, so that a stolen device cannot pose as the gateway. */
  forDevice(deviceId: string, nowMs: number): Promise<Credentials> {
    return this.#issue(deviceId, nowMs, [new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.clientAuth])]);
  }

  async #issue(commonName: string, nowMs: number, extensions: x509.Extension[]): Promise<Credentials> {
    const keys = await newKeys();
    const ownKey = createPrivateKey(this.#keyPem).export({ type: "pkcs8", format: "der" });
    const certificate = await x509.X509CertificateGenerator.create({
      subject: `CN=${commonName}`,
      issuer: new x509.X509Certificate(this.#certificatePem).subject,
      notBefore: NOT_BEFORE,
      notAfter: new Date(nowMs + CERTIFICATE_LIFE_MS),
      signingAlgorithm: ALGORITHM,
      publicKey: keys.publicKey,
      signingKey: await webcrypto.subtle.importKey("pkcs8", ownKey, ALGORITHM, false, ["sign"]),
      extensions: [new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true), ...extensions],
    });
    return {
      authorityPem: this.#certificatePem,
      certificatePem: certificate.toString("pem"),
      keyPem: toPem(keys.privateKey),
    };
  }
}

async function create(folder: string, nowMs: number): Promise<void> {
  const keys = await newKeys();
  const certificate = await x509.X509CertificateGenerator.createSelfSigned({
    name: `CN=Insula authority ${randomUUID()}`,
    notBefore: NOT_BEFORE,
    notAfter: new Date(nowMs + AUTHORITY_LIFE_MS),
    signingAlgorithm: ALGORITHM,
    keys,
    extensions: [
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
    ],
  });
  // The folder appears whole or not at all, so two first starts agree on one authority.
  const draft = mkdtempSync(`${folder}-`);
  writeFileSync(join(draft, "certificate.pem"), certificate.toString("pem"), { flush: true, mode: 0o600 });
  writeFileSync(join(draft, "key.pem"), toPem(keys.privateKey), { flush: true, mode: 0o600 });
  try {
    renameSync(draft, folder);
  } catch (error) {
    rmSync(draft, { recursive: true });
    if (!existsSync(folder)) throw error;
  }
}
