import { ROLES, type Role, SHORTEST_PASSWORD } from "../../../shared/access.ts";
import type { Account } from "../../../shared/views.ts";
import { send, useApi, useMe } from "../api.ts";
import { Card, Problem, Secret, Table } from "../parts/bits.tsx";
import { Ask, Field } from "../parts/forms.tsx";
import { capitalised, counted } from "../words.ts";

const SEES: Record<Role, string> = {
  admin: "Everyone, and these settings",
  clinician: "Only the people assigned to them",
  technician: "Devices, and no health data",
};

const showPassword = ({ password }: { password: string }) => (
  <>
    <p>Give them this password. It is shown only this once, and they can change it.</p>
    <Secret text={password} />
  </>
);

export function OwnAccount() {
  const { name, role, hasPassword } = useMe();
  const label = hasPassword ? "Change password" : "Set a password";
  async function change({ current, password, again }: Record<string, string>) {
    if (password !== again) throw new Error("The two new passwords differ.");
    await send("PUT", "/api/me/password", { current, password });
  }
  return (
    <Card
      title="Your account"
      actions={
        <Ask
          label={label}
          look="small"
          submit="Save"
          onSubmit={change}
          show={() => <p>Your password is saved, and your other sessions have ended.</p>}
        >
          {hasPassword && (
            <Field label="Current password">
              <input type="password" name="current" autocomplete="current-password" required />
            </Field>
          )}
          <Field label="New password" hint={`At least ${SHORTEST_PASSWORD} characters.`}>
            <input type="password" name="password" autocomplete="new-password" minLength={SHORTEST_PASSWORD} required />
          </Field>
          <Field label="The same again">
            <input type="password" name="again" autocomplete="new-password" required />
          </Field>
        </Ask>
      }
    >
      <dl class="facts">
        <dt>Name</dt>
        <dd>{name}</dd>
        <dt>Role</dt>
        <dd>
          {capitalised(role)}: {SEES[role].toLowerCase()}
        </dd>
        <dt>Password</dt>
        <dd>{hasPassword ? "Set" : "None yet; you came in by a link, which will expire"}</dd>
      </dl>
    </Card>
  );
}

function RoleField({ role }: { role: Role }) {
  return (
    <fieldset class="stacked">
      <legend>Role</legend>
      {ROLES.map((each) => (
        <label key={each} class="tick">
          <input type="radio" name="role" value={each} defaultChecked={each === role} /> {capitalised(each)}{" "}
          <span class="quiet">{SEES[each]}</span>
        </label>
      ))}
    </fieldset>
  );
}

export function Accounts() {
  const me = useMe();
  const { data: accounts, problem } = useApi<Account[]>("/accounts");
  const path = (name: string, rest = "") => `/api/accounts/${encodeURIComponent(name)}${rest}`;
  return (
    <Card
      title="Accounts"
      actions={
        <Ask
          label="Add an account"
          look="primary"
          submit="Add"
          onSubmit={(fields) => send("POST", "/api/accounts", fields)}
          show={showPassword}
        >
          <Field label="Name" hint="It signs their notes and acknowledgements, so give each person their own.">
            <input name="name" maxLength={64} autocomplete="off" required />
          </Field>
          <RoleField role={ROLES[1]} />
        </Ask>
      }
    >
      <Problem text={problem} />
      <Table label="Accounts" heads={["Name", "Role", "Sees", ""]}>
        {accounts?.map(({ name, role, people }) => (
          <tr key={name}>
            <th scope="row">{name}</th>
            <td>{capitalised(role)}</td>
            <td>{role === "clinician" ? counted(people, "person", "people") : SEES[role]}</td>
            <td>
              {name !== me.name && (
                <div class="actions">
                  <Ask
                    label="Change role"
                    title={`The role of ${name}`}
                    look="small"
                    submit="Save"
                    onSubmit={(fields) => send("PUT", path(name, "/role"), fields)}
                  >
                    <RoleField role={role} />
                  </Ask>
                  <Ask
                    label="Reset password"
                    look="small"
                    submit="Reset"
                    onSubmit={() => send("POST", path(name, "/password"))}
                    show={showPassword}
                  >
                    <p>{name} is signed out everywhere and gets a new password.</p>
                  </Ask>
                  <Ask
                    label="Remove"
                    title={`Remove ${name}`}
                    look="small"
                    submit="Remove"
                    isGrave
                    onSubmit={() => send("DELETE", path(name))}
                  >
                    <p>
                      Their sessions and tokens end. Their notes and acknowledgements stay.{" "}
                      {people > 0 && `Assign their ${counted(people, "person", "people")} to someone else.`}
                    </p>
                  </Ask>
                </div>
              )}
            </td>
          </tr>
        ))}
      </Table>
    </Card>
  );
}
