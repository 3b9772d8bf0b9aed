import { useState } from "preact/hooks";
import type { View } from "../view.ts";
import type { Act } from "./link.ts";
import { Button, Screen, useSettled } from "./screen.tsx";

/** Short pages, so that nothing is agreed to below the fold of a small screen. */
const PAGES = [
  {
    title: "What this device senses",
    text: [
      "It looks at your face, listens to the sound of your voice, and feels your pulse, to estimate your mood.",
      "No picture or sound is kept or sent, and it does not know what you say. It can be wrong: your own answers count most.",
    ],
  },
  {
    title: "Who sees it",
    text: [
      "Your care team gets a few numbers for each minute, your answers, and when you paused. You can see your days here.",
      "Nobody is watching live. It cannot call for help, and it is not a treatment.",
    ],
  },
  {
    title: "You decide",
    text: [
      "The top of this page always shows what is on. You can pause with one tap, switch off any sensor, or withdraw.",
      "Ask your care team if you want what was sent to be erased.",
    ],
  },
];

export function About({ view: { consent, introduced }, act, onDone }: { view: View; act: Act; onDone(): void }) {
  const [page, setPage] = useState(0);
  const isSettled = useSettled(page);
  const answer = (given: boolean) => isSettled() && act({ kind: "consent", given }).then(onDone);
  const hasAgreed = introduced && consent === "given";
  return (
    <Screen
      title={PAGES[page].title}
      actions={
        <>
          <span class="small">
            {page + 1} of {PAGES.length}
          </span>
          {page > 0 && (
            <Button look="plain" onClick={() => setPage(page - 1)}>
              Back
            </Button>
          )}
          {page < PAGES.length - 1 ? (
            <Button look="main" onClick={() => setPage(page + 1)}>
              Next
            </Button>
          ) : (
            <>
              <Button onClick={() => answer(false)}>{hasAgreed ? "Withdraw" : "No, thank you"}</Button>
              <Button look="main" onClick={hasAgreed ? onDone : () => answer(true)}>
                {hasAgreed ? "Carry on" : "I agree"}
              </Button>
            </>
          )}
        </>
      }
    >
      {PAGES[page].text.map((text) => (
        <p key={text}>{text}</p>
      ))}
    </Screen>
  );
}
