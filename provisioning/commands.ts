import { writeFileSync } from "node:fs";
import { hasAccounts } from "../gateway/store/accounts.ts";
import { hasPerson, PERSON_ID } from "../gateway/store/people.ts";
import { type Bundle, gatewayUrlSchema } from "../shared/bundle.ts";
import { InsulaError, messageOf, systemCodeOf } from "../shared/errors.ts";
import type { Terminal } from "../shared/terminal.ts";
import { MINUTE_MS, systemClock } from "../shared/time.ts";
import { Site } from "./site.ts";

const FIRST_LINK_MINUTES = 15;

export async function runGateway(
  { data, ...listening }: { data: string; host: string; httpPort: number; mqttPort: number },
  terminal: Terminal,
): Promise<void> {
  const site = await Site.open(data, "real", systemClock);
  try {
    const gateway = await site.serve({ ...listening, log: terminal.log });
    const interrupted = terminal.interrupted();
    await terminal.print(`Dashboard: ${gateway.dashboardUrl}\nDevices:   ${gateway.mqttUrl}\n`);
    if (!(await hasAccounts(site.store))) {
      await terminal.print(`Sign in:   ${await gateway.signInLink(FIRST_LINK_MINUTES * MINUTE_MS)}\n`);
      terminal.log(
        `That link works for ${FIRST_LINK_MINUTES} minutes. For a lasting account, run: insula password --data ${data}`,
      );
    }
    await interrupted;
    await gateway.stop();
  } finally {
    await site.close();
  }
}

export async function runProvisionAdd(
  { data, person, gateway, out }: { data: string; person: string; gateway: string; out: string },
  terminal: Terminal,
): Promise<void> {
  if (!PERSON_ID.test(person)) {
    throw new InsulaError(
      "bad-setting",
      `--person ${JSON.stringify(person)} cannot be used`,
      "Give 1 to 64 printable characters, with no space at either end",
    );
  }
  if (!gatewayUrlSchema.safeParse(gateway).success) {
    throw new InsulaError(
      "bad-setting",
      `--gateway "${gateway}" is not an MQTT address over TLS`,
      "Write it like mqtts://192.0.2.10:8883",
    );
  }
  const site = await Site.open(data, "real", systemClock);
  try {
    const isKnown = await hasPerson(site.store, person);
    const { deviceId } = await site.enrol(person, gateway, (bundle) => writeBundle(out, bundle));
    await terminal.print(`Enrolled device ${deviceId} for ${person}.\n`);
    if (isKnown) terminal.log("This person had a device already. What it has yet to send will still be stored.");
    terminal.log(
      `${out} holds the device's private key. Move it to the device, and pass it to insula device with --bundle.`,
    );
  } finally {
    await site.close();
  }
}

function writeBundle(path: string, bundle: Bundle): void {
  try {
    // Never over another file, which may be the only copy of another device's key.
    writeFileSync(path, `${JSON.stringify(bundle, null, 2)}\n`, { flag: "wx", mode: 0o600 });
  } catch (error) {
    const cause = systemCodeOf(error) === "EEXIST" ? "exists already" : `cannot be written (${messageOf(error)})`;
    throw new InsulaError("bad-setting", `${path} ${cause}`, "Give --out a new file in a folder that you can write to");
  }
}
