import { existsSync } from "node:fs";
import { resolve } from "node:path";

export const ROLES = ["device", "gateway"] as const;
export type Role = (typeof ROLES)[number];

/** A service, its user and its data folder all have this name. */
export const serviceName = (role: Role) => `insula-${role}`;
export const serviceDataDir = (role: Role) => `/var/lib/${serviceName(role)}`;

/** Under sudo, work as the device's service would: its files stay its own, and doctor meets its permissions. */
export function becomeServiceUser(dataDir: string): void {
  if (process.getuid?.() !== 0 || resolve(dataDir) !== serviceDataDir("device") || !existsSync(dataDir)) return;
  const user = serviceName("device");
  try {
    (process as unknown as { initgroups(user: string, group: string): void }).initgroups(user, user);
  } catch {
    // The service is not installed yet. systemd will hand the folder over when it first starts.
    return;
  }
  process.setgid?.(user);
  process.setuid?.(user);
}
