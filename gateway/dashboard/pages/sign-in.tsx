import { send } from "../api.ts";
import { Problem, useTitle } from "../parts/bits.tsx";
import { Field, Form } from "../parts/forms.tsx";

export function SignIn({ onSignedIn }: { onSignedIn(): void }) {
  useTitle("Sign in");
  return (
    <div class="card sign-in">
      <h1>Sign in</h1>
      <Problem text={location.search === "?link=expired" ? "That sign-in link has expired." : undefined} />
      <Form submit="Sign in" onSubmit={(fields) => send("POST", "/login", fields).then(onSignedIn)}>
        <Field label="Name">
          <input name="name" autocomplete="username" autocapitalize="none" required />
        </Field>
        <Field label="Password">
          <input name="password" type="password" autocomplete="current-password" required />
        </Field>
      </Form>
      <p class="quiet">
        An admin makes accounts and resets passwords, here or with <code>insula password</code>.
      </p>
    </div>
  );
}
