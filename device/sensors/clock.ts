import { existsSync } from "node:fs";
import { IANAZone } from "luxon";

/** systemd makes this file once the time has come from the network. Elsewhere we cannot tell, and so say no. */
export function isClockSynchronised(): boolean {
  return existsSync("/run/systemd/timesync/synchronized");
}

export function systemZone(): string {
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  return IANAZone.isValidZone(zone) ? zone : "UTC";
}
