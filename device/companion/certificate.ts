import "reflect-metadata";
import { KeyObject, webcrypto } from "node:crypto";
import { X509CertificateGenerator } from "@peculiar/x509";

const ALGORITHM = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };

/** No authority will vouch for an address on a home network, so a phone asks once whether to trust this. */
export async function selfSigned(): Promise<{ cert: string; key: string }> {
  const keys = await webcrypto.subtle.generateKey(ALGORITHM, true, ["sign", "verify"]);
  const dates = { notBefore: new Date(0), notAfter: new Date("2099-01-01") };
  const certificate = await X509CertificateGenerator.createSelfSigned({
    name: "CN=Insula companion",
    signingAlgorithm: ALGORITHM,
    keys,
    ...dates,
  });
  const key = KeyObject.from(keys.privateKey).export({ type: "pkcs8", format: "pem" }).toString();
  return { cert: certificate.toString("pem"), key };
}
