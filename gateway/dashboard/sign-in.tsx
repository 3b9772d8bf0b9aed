import { useState } from "preact/hooks";
import { UNREACHABLE } from "./api.ts";

export function SignIn({ onSignedIn }: { onSignedIn: () => void }) {
  const [problem, setProblem] = useState(location.search === "?link=expired" ? "That sign-in link has expired." : "");

  async function submit(event: SubmitEvent) {
    event.preventDefault();
    const body = JSON.stringify(Object.fromEntries(new FormData(event.currentTarget as HTMLFormElement)));
    try {
      const response = await fetch("/login", { method: "POST", headers: { "content-type": "application/json" }, body });
      if (response.ok) onSignedIn();
      else setProblem((await response.json()).message);
    } catch {
      setProblem(UNREACHABLE);
    }
  }

  return (
    <form class="card sign-in" onSubmit={submit}>
      <h1>Sign in</h1>
      <label>
        Name <input name="name" autocomplete="username" required />
      </label>
      <label>
        Password <input name="password" type="password" autocomplete="current-password" required />
      </label>
      {problem && <p role="alert">{problem}</p>}
      <button type="submit" class="primary">
        Sign in
      </button>
      <p class="quiet">
        Whoever runs the gateway makes accounts, with <code>insula password</code>.
      </p>
    </form>
  );
}
