import { systemCodeOf } from "../../shared/errors.ts";
import { noteArrivals } from "../store/arrivals.ts";
import { smallTransaction } from "../store/bulk.ts";
import type { Tables } from "../store/schema.ts";
import type { Store } from "../store/store.ts";
import { type Filing, fileNew, insertSetAside, joinConsentOf, lockOwners, sendersOf } from "./file.ts";
import { isDeeperThan, type Objection, objectionTo, type Readable } from "./judge.ts";
import { isName, type Numbered } from "./unpack.ts";

/** Deeper JSON could overflow the stack as it is written out again. */
const DEEPEST_KEPT = 1000;

/** One record on its way in. */
export interface Item {
  deviceId: string;
  storeId: string;
  record: Numbered;
  verdict: Readable | Objection;
}

export interface Occasion {
  receivedMs: number;
  /** The records arrived earlier, so their device may since have been revoked, and has not been heard from now. */
  isRefiling?: boolean;
}

/** A record that the database itself rejects is found by halving. Returns the devices that may not deliver. */
export async function commitAroundPoison(store: Store, items: Item[], occasion: Occasion): Promise<Set<string>> {
  try {
    return await smallTransaction(store, (transaction) => commit(transaction, items, occasion));
  } catch (error) {
    if (!isFaultOfData(error)) throw error;
    if (items.length > 1) {
      const half = Math.ceil(items.length / 2);
      const first = await commitAroundPoison(store, items.slice(0, half), occasion);
      return new Set([...first, ...(await commitAroundPoison(store, items.slice(half), occasion))]);
    }
    if ("problem" in items[0].verdict) throw error;
    items[0].verdict = { problem: `the database would not take it (${systemCodeOf(error) ?? "a bad value"})` };
    return commitAroundPoison(store, items, occasion);
  }
}

/** A value that the driver cannot take; SQLite's names; PostgreSQL's classes of bad data, constraints and limits. */
const isFaultOfData = (error: unknown) =>
  error instanceof TypeError ||
  error instanceof RangeError ||
  /^(SQLITE_(CONSTRAINT|MISMATCH|TOOBIG)|(22|23|54)\w{3}$)/.test(String(systemCodeOf(error)));

async function commit(transaction: Store, items: Item[], occasion: Occasion): Promise<Set<string>> {
  const { receivedMs, isRefiling = false } = occasion;
  const deviceIds = [...new Set(items.map(({ deviceId }) => deviceId))];
  await lockOwners(transaction, deviceIds, isRefiling ? undefined : receivedMs);
  let senders = await sendersOf(transaction, deviceIds, isRefiling);

  // Consent goes first, as it decides what else may be filed.
  let hasConsent = false;
  for (const { deviceId, verdict } of items) {
    const sender = senders.get(deviceId);
    if (!sender || "problem" in verdict || verdict.kind !== "consent" || objectionTo(verdict, sender)) continue;
    await joinConsentOf(transaction, sender.personId, verdict, receivedMs);
    hasConsent = true;
  }
  if (hasConsent) senders = await sendersOf(transaction, deviceIds, isRefiling);

  const filings: Filing[] = [];
  const setAside: Tables["setAside"][] = [];
  for (const item of items) {
    const sender = senders.get(item.deviceId);
    if (!sender) continue;
    if (!("problem" in item.verdict)) item.verdict = objectionTo(item.verdict, sender) ?? item.verdict;
    if ("problem" in item.verdict) setAside.push(asideRow(item, item.verdict, receivedMs));
    else filings.push({ personId: sender.personId, record: item.verdict });
  }
  const people = [...new Set([...senders.values()].map(({ personId }) => personId))];
  await noteArrivals(transaction, people, await fileNew(transaction, filings, receivedMs));
  await insertSetAside(transaction, setAside);
  return new Set(deviceIds.filter((deviceId) => !senders.has(deviceId)));
}

function asideRow({ deviceId, storeId, record }: Item, objection: Objection, receivedMs: number): Tables["setAside"] {
  const { sequence, bootId } = record;
  const json = objection.isForbidden || isDeeperThan(DEEPEST_KEPT, record) ? "null" : JSON.stringify(record);
  return {
    deviceId,
    storeId,
    sequence,
    bootId: isName(bootId) ? bootId : "",
    problem: objection.problem,
    json,
    receivedMs,
  };
}
