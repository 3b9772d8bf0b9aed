import { BUTTON_STEP, type Rating } from "../../shared/self-report.ts";
import { MINUTE_MS, SECOND_MS } from "../../shared/time.ts";

/** A further press within this long corrects the first. */
const SETTLE_MS = 3 * SECOND_MS;
const QUESTION_LIFE_MS = 30 * MINUTE_MS;
const BLINK_MS = 250;

/** The check-in buttons, and the light that asks for a press and then blinks its thanks. */
export class CheckIn {
  readonly #buttons: number;
  readonly #setLight: (on: boolean) => void;
  readonly #onRating: (rating: Rating) => void;
  #question: NodeJS.Timeout | undefined;
  #answer: { rating: Rating; settling: NodeJS.Timeout; blinking: NodeJS.Timeout } | undefined;

  constructor(buttons: number, setLight: (on: boolean) => void, onRating: (rating: Rating) => void) {
    this.#buttons = buttons;
    this.#setLight = setLight;
    this.#onRating = onRating;
  }

  get isBusy(): boolean {
    return Boolean(this.#question ?? this.#answer);
  }

  ask(): void {
    this.#question = setTimeout(() => this.dropQuestion(), QUESTION_LIFE_MS);
    this.#setLight(true);
  }

  dropQuestion(): void {
    if (!this.#question) return;
    clearTimeout(this.#question);
    this.#question = undefined;
    this.#setLight(false);
  }

  press(button: number): void {
    this.dropQuestion();
    this.#takeAnswer();
    let lit = false;
    this.#answer = {
      rating: { valence: BUTTON_STEP * ((2 * button) / (this.#buttons - 1) - 1), arousal: null },
      settling: setTimeout(() => this.settle(), SETTLE_MS),
      blinking: setInterval(() => {
        lit = !lit;
        this.#setLight(lit);
      }, BLINK_MS),
    };
  }

  /** Files the last press now. */
  settle(): void {
    const rating = this.#takeAnswer();
    if (rating) this.#onRating(rating);
  }

  #takeAnswer(): Rating | undefined {
    const answer = this.#answer;
    if (!answer) return undefined;
    clearTimeout(answer.settling);
    clearInterval(answer.blinking);
    this.#answer = undefined;
    this.#setLight(false);
    return answer.rating;
  }
}
