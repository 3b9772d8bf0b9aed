import { keepLedgers } from "../gateway/recovery/ledger.ts";
import { lockFolder } from "../gateway/recovery/lock.ts";
import { hasAccounts } from "../gateway/store/accounts.ts";
import { savedDatabase } from "../gateway/store/database-url.ts";
import { populationOf } from "../gateway/store/store.ts";
import type { Terminal } from "../shared/terminal.ts";
import { MINUTE_MS, systemClock } from "../shared/time.ts";
import { Site } from "./site.ts";

const FIRST_LINK_MINUTES = 15;

export async function runGateway(
  {
    data,
    database,
    ...listening
  }: { data: string; database?: string; host: string; httpPort: number; mqttPort: number },
  terminal: Terminal,
): Promise<void> {
  // Several gateways can share PostgreSQL, but two on one SQLite file would hold each other up.
  const unlock = (database ?? savedDatabase(data)) ? undefined : lockFolder(data);
  const site = await Site.open(data, "real", systemClock, database);
  const ledgers = keepLedgers(site.store, data, terminal.log);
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
    terminal.alive();
    const heartbeat = setInterval(() => populationOf(site.store).then(terminal.alive, () => {}), MINUTE_MS);
    await interrupted;
    clearInterval(heartbeat);
    await gateway.stop();
  } finally {
    await ledgers.stop();
    await site.close();
    unlock?.();
  }
}
