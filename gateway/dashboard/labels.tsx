import type { Person } from "../../shared/views.ts";

export function Labels({ person: { simulated, latest, setAsideRecords } }: { person: Person }) {
  return (
    <span class="labels">
      {simulated && <span class="label simulated">Simulated</span>}
      {latest?.source === "recording" && <span class="label">From a recording</span>}
      {latest && !latest.calibrated && <span class="label">Uncalibrated</span>}
      {latest && !latest.clockTrusted && <span class="label">Clock unverified</span>}
      {setAsideRecords > 0 && <span class="label trouble">Unreadable records: {setAsideRecords}</span>}
    </span>
  );
}

export function SimulationNotice() {
  return <p class="notice">Simulated data. No real person is shown here.</p>;
}
