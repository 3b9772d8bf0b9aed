import "reflect-metadata";
import { createPrivateKey, KeyObject, randomUUID, webcrypto, X509Certificate } from "node:crypto";
import { existsSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { isIP } from "node:net";
import { join } from "node:path";
import * as x509 from "@peculiar/x509";
import { newKeyPair } from "../device/sync/keys.ts";
import type { Credentials } from "../shared/bundle.ts";
import { DAY_MS } from "../shared/time.ts";
import { GATEWAY_NAME } from "../shared/topics.ts";

const ALGORITHM = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
/** A Pi with no clock battery may wake in 1970, and must still be able to connect. */
const NOT_BEFORE = new Date(0);
const YEAR_MS = 365 * DAY_MS;
const AUTHORITY_LIFE_MS = 30 * YEAR_MS;
const GATEWAY_LIFE_MS = 10 * YEAR_MS;
export const DEVICE_LIFE_MS = 90 * DAY_MS;
/** A device that lay in a drawer while its certificate ran out can still renew it, for this long. */
const RENEWAL_GRACE_MS = YEAR_MS;

const toPem = (key: webcrypto.CryptoKey) => KeyObject.from(key).export({ type: "pkcs8", format: "pem" }).toString();

/** One gateway's own certificate authority, kept in its data folder. */
export class Authority {
  readonly certificatePem: string;
  readonly #keyPem: string;

  private constructor(folder: string) {
    this.certificatePem = readFileSync(join(folder, "certificate.pem"), "utf8");
    this.#keyPem = readFileSync(join(folder, "key.pem"), "utf8");
  }

  static isIn(dataDir: string): boolean {
    return existsSync(join(dataDir, "authority"));
  }

  static async openOrCreate(dataDir: string, nowMs: number): Promise<Authority> {
    const folder = join(dataDir, "authority");
    if (!existsSync(folder)) await create(folder, nowMs);
    return new Authority(folder);
  }

  /** `addresses` are for browsers; devices look only for `GATEWAY_NAME`. */
  async forGateway(addresses: string[], nowMs: number): Promise<Credentials> {
    const names = [GATEWAY_NAME, ...addresses].map((value) => ({
      type: isIP(value) ? ("ip" as const) : ("dns" as const),
      value,
    }));
    const { publicKeyPem, keyPem } = newKeyPair();
    const certificatePem = await this.#issue(GATEWAY_NAME, publicKeyPem, nowMs + GATEWAY_LIFE_MS, [
      new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
      new x509.SubjectAlternativeNameExtension(names),
    ]);
    return { authorityPem: this.certificatePem, certificatePem, keyPem };
  }

  /** Good only as a client, so that a stolen device cannot pose as the gateway. */
  forDevice(deviceId: string, publicKeyPem: string, nowMs: number): Promise<string> {
    return this.#issue(deviceId, publicKeyPem, nowMs + DEVICE_LIFE_MS, [
      new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.clientAuth]),
    ]);
  }

  /** The device that a certificate of ours names, even if it has lately run out. */
  recognise(certificate: X509Certificate | undefined, nowMs: number) {
    if (!certificate?.verify(new X509Certificate(this.certificatePem).publicKey)) return undefined;
    const certifiedUntilMs = Date.parse(certificate.validTo);
    if (nowMs > certifiedUntilMs + RENEWAL_GRACE_MS) return undefined;
    return { deviceId: certificate.subject.replace("CN=", ""), certifiedUntilMs };
  }

  async #issue(name: string, publicKeyPem: string, untilMs: number, extensions: x509.Extension[]): Promise<string> {
    const ownKey = createPrivateKey(this.#keyPem).export({ type: "pkcs8", format: "der" });
    const certificate = await x509.X509CertificateGenerator.create({
      subject: `CN=${name}`,
      issuer: new x509.X509Certificate(this.certificatePem).subject,
      notBefore: NOT_BEFORE,
      notAfter: new Date(untilMs),
      signingAlgorithm: ALGORITHM,
      publicKey: new x509.PublicKey(publicKeyPem),
      signingKey: await webcrypto.subtle.importKey("pkcs8", ownKey, ALGORITHM, false, ["sign"]),
      extensions: [new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true), ...extensions],
    });
    return certificate.toString("pem");
  }
}

async function create(folder: string, nowMs: number): Promise<void> {
  const keys = await webcrypto.subtle.generateKey(ALGORITHM, true, ["sign", "verify"]);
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
