import { InsulaError } from "../shared/errors.ts";
import type { Terminal } from "../shared/terminal.ts";
import { exportCsv } from "./export/csv.ts";
import { resetPassword } from "./store/accounts.ts";
import { hasPerson } from "./store/people.ts";
import { openStore } from "./store/store.ts";

export async function runExport(
  { data, person }: { data: string; person?: string },
  terminal: Terminal,
): Promise<void> {
  const store = await openStore(data);
  try {
    if (person !== undefined && !(await hasPerson(store, person))) {
      throw new InsulaError(
        "bad-setting",
        `${data} holds no person "${person}"`,
        "Check --person against the dashboard",
      );
    }
    let characters = 0;
    for await (const text of exportCsv(store, person)) {
      await terminal.print(text);
      characters += text.length;
      terminal.progress(`${(characters / 1e6).toFixed(0)} MB written`);
    }
  } finally {
    await store.destroy();
  }
}

export async function runPassword({ data, name }: { data: string; name: string }, terminal: Terminal): Promise<void> {
  const store = await openStore(data);
  try {
    const password = await resetPassword(store, name);
    terminal.log(`The new password of "${name}", shown only this once:`);
    await terminal.print(`${password}\n`);
  } finally {
    await store.destroy();
  }
}
