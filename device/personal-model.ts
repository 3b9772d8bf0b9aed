import type { Body } from "../shared/records.ts";
import { initialMind, MIND_VERSION, type MindState, restoreMind } from "./mind/mind.ts";
import { type Readout, restoreReadout } from "./perception/readout.ts";
import type { DeviceStore } from "./sync/store.ts";

/** All that a device has learned of its person. No face or voice can be rebuilt from it. */
export interface PersonalModel {
  mind: MindState;
  readout: Readout;
}

/** Undefined on a device that has learned nothing yet. */
export function loadModel(store: DeviceStore): PersonalModel | undefined {
  return fromCheckpoint({ mind: store.load("mind"), readout: store.load("readout") });
}

export const blankModel = (): PersonalModel => ({ mind: initialMind(), readout: restoreReadout() });

/** The read-out is written only when a rating has changed it, to spare the SD card. */
export function saveModel(store: DeviceStore, model: PersonalModel, before: PersonalModel | undefined): void {
  store.save("mind", model.mind);
  if (model.readout.moments !== before?.readout.moments) store.save("readout", model.readout);
}

export function toCheckpoint({ mind, readout }: PersonalModel): Body<"checkpoint"> {
  return { mindVersion: MIND_VERSION, mind, readout };
}

export function fromCheckpoint(saved?: { mind?: unknown; readout?: unknown }): PersonalModel | undefined {
  const mind = restoreMind(saved?.mind);
  return mind && { mind, readout: restoreReadout(saved?.readout) };
}
