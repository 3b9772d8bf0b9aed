import type { Alert } from "../../../shared/views.ts";
import { personApi, send } from "../api.ts";
import { dateAndTime } from "../words.ts";
import { Chip, type Tone } from "./bits.tsx";
import { Ask, Field } from "./forms.tsx";

const KINDS: Record<Alert["kind"], [Tone, string]> = {
  "self-harm": ["urgent", "Item 9"],
  lower: ["urgent", "Decline"],
  higher: ["watch", "Rise"],
  silent: ["watch", "Silent device"],
};

export const isOpen = ({ acknowledgedMs, endedMs }: Alert) => acknowledgedMs === null && endedMs === null;

export function AlertChip({ alert }: { alert: Alert }) {
  const [tone, name] = KINDS[alert.kind];
  return <Chip tone={isOpen(alert) ? tone : "plain"}>{name}</Chip>;
}

/** The button while it is open, and afterwards who dealt with it. */
export function Acknowledgement({ alert }: { alert: Alert }) {
  const { id, personId, kind, text, acknowledgedBy, acknowledgedMs, endedMs, note } = alert;
  if (acknowledgedMs !== null) {
    return (
      <span class="quiet">
        Acknowledged by {acknowledgedBy}, {dateAndTime(acknowledgedMs)}
        {note && <q class="text">{note}</q>}
      </span>
    );
  }
  if (endedMs !== null) return <span class="quiet">Ended {dateAndTime(endedMs)}</span>;
  const path = personApi(personId, `/${kind === "silent" ? "device-alerts" : "alerts"}/${id}/acknowledgement`);
  return (
    <Ask
      label="Acknowledge"
      title="Acknowledge this alert"
      look="small"
      submit="Acknowledge in my name"
      onSubmit={(fields) => send("POST", path, fields)}
    >
      <p>{text}.</p>
      {kind !== "silent" && (
        <Field label="What was done (optional)">
          <textarea name="note" rows={3} maxLength={4000} />
        </Field>
      )}
    </Ask>
  );
}
