import { setImmediate, setTimeout } from "node:timers/promises";
import { messageOf } from "../../shared/errors.ts";
import type { Log } from "../../shared/terminal.ts";
import { type Clock, MINUTE_MS } from "../../shared/time.ts";
import type { Store } from "../store/store.ts";
import { assess, REASSESS_MS, takeArrivals } from "./assess.ts";
import { sendWebhooks } from "./webhook.ts";

/** While devices send backlogs, the watch takes about a sixth of the time and ingest the rest. */
const [WORK_MS, REST_MS] = [100, 500];
/** More than any gateway gets through in one spell of work. */
const DUE_AT_ONCE = 2000;

/** Raises alerts and keeps the roster current, whether or not anyone is looking. */
export function startWatch(store: Store, clock: Clock, log: Log): { stop(): Promise<void> } {
  const stopping = new AbortController();
  const { signal } = stopping;
  async function repeat(job: () => Promise<void>, what: string): Promise<void> {
    while (await setTimeout(REST_MS, true, { signal }).catch(() => false)) {
      await job().catch((error) => log(`${what} (${messageOf(error)}). The gateway will try again.`));
    }
  }
  const running = Promise.all([
    repeat(() => catchUp(store, clock.utcMs(), WORK_MS), "Alerts could not be checked"),
    repeat(() => sendWebhooks(store, clock, signal), "The webhook could not be sent"),
  ]);
  return {
    async stop() {
      stopping.abort();
      await running;
    },
  };
}

/**
 * Works through the people with news, the urgent first, and then those who are due, until the time is spent.
 * A fault in one person's data holds up nobody else; the first is thrown at the end.
 */
export async function catchUp(
  store: Store,
  nowMs: number,
  withinMs: number,
  whom: "all" | "urgent" = "all",
): Promise<void> {
  let endMs = performance.now() + withinMs;
  const hasTime = () => performance.now() < endMs;
  const faults: unknown[] = [];
  async function attempt(work: () => Promise<void>): Promise<void> {
    const startMs = performance.now();
    await work().catch((error) => {
      faults.push(error);
      endMs += performance.now() - startMs;
    });
    await setImmediate();
  }

  for (const { personId, urgent } of await withNews(store)) {
    if (!hasTime() || (whom === "urgent" && !urgent)) break;
    await attempt(async () => {
      let more = await takeArrivals(store, personId);
      while (more && hasTime()) more = await setImmediate().then(() => takeArrivals(store, personId));
      // An answer about self-harm must not wait behind a backlog of minutes.
      if (more && urgent)
        await store.updateTable("arrivals").set({ urgent: 0 }).where("personId", "=", personId).execute();
      if (!more || urgent) await assess(store, personId, nowMs);
    });
  }
  for (const { id } of hasTime() && whom === "all" ? await due(store, nowMs) : []) {
    if (hasTime()) await attempt(() => assess(store, id, nowMs));
  }
  if (faults.length > 0) throw faults[0];
}

function withNews(store: Store) {
  return store
    .selectFrom("arrivals")
    .select(({ fn }) => ["personId", fn.max("urgent").as("urgent")])
    .groupBy("personId")
    .orderBy("urgent", "desc")
    .orderBy(({ fn }) => fn.min("id"))
    .execute();
}

/** Those due too far ahead were assessed before the clock was set back. */
function due(store: Store, nowMs: number) {
  return store
    .selectFrom("people")
    .select("id")
    .where((eb) => eb.or([eb("dueMs", "<=", nowMs), eb("dueMs", ">", nowMs + REASSESS_MS + 2 * MINUTE_MS)]))
    .orderBy("dueMs")
    .limit(DUE_AT_ONCE)
    .execute();
}
