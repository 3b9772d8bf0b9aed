import { render } from "preact";
import { useEffect, useState } from "preact/hooks";
import { SIGNED_OUT } from "./api.ts";
import { PersonPage } from "./person.tsx";
import { Roster } from "./roster.tsx";
import { SignIn } from "./sign-in.tsx";

const personInAddress = () => new URLSearchParams(location.hash.slice(1)).get("person");

function App() {
  const [personId, setPersonId] = useState(personInAddress);
  const [signedOut, setSignedOut] = useState(false);
  useEffect(() => {
    addEventListener("hashchange", () => setPersonId(personInAddress()));
    addEventListener(SIGNED_OUT, () => setSignedOut(true));
  }, []);

  async function signOut() {
    await fetch("/logout", { method: "POST" });
    setSignedOut(true);
  }

  const page = personId === null ? <Roster /> : <PersonPage id={personId} key={personId} />;
  return (
    <>
      <header>
        <a class="brand" href="/#">
          <img src="/icon.svg" alt="" width="26" height="26" />
          Insula
        </a>
        {!signedOut && (
          <button type="button" onClick={signOut}>
            Sign out
          </button>
        )}
      </header>
      <main>{signedOut ? <SignIn onSignedIn={() => setSignedOut(false)} /> : page}</main>
      <footer>A research instrument for review after the fact. It does not diagnose, and nobody is alerted.</footer>
    </>
  );
}

render(<App />, document.body);
