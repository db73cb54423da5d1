// The calls that wait for the user's answer. They are asked about one at a time, in the order in which they came.
import type { QueuePosition } from "./approval-question.ts";
import type { Call } from "./caller.ts";

export interface Approval {
  isAllowed: boolean;
  /** Why not, in the user's words. */
  reason?: string | undefined;
}

export class ApprovalQueue {
  readonly #waiting = new Set<Call>();
  /** The answers that the user gave to waiting calls before their turn. */
  readonly #earlyAnswers = new WeakMap<Call, Approval>();
  readonly #refusedScripts = new Set<string | undefined>();
  readonly #listeners = new Set<() => void>();
  #answered = 0;
  #last: Promise<unknown> = Promise.resolve();

  /** Runs `decide` when it is this call's turn. */
  add(call: Call, decide: () => Promise<Approval>): Promise<Approval> {
    const { signal } = call.caller;
    const notify = (): void => {
      for (const listener of this.#listeners) listener();
    };

    this.#waiting.add(call);
    signal?.addEventListener("abort", notify);
    notify();

    const answer = this.#last.then(decide).finally(() => {
      signal?.removeEventListener("abort", notify);
      this.#waiting.delete(call);
      this.#answered = this.#waiting.size === 0 ? 0 : this.#answered + 1;
    });
    this.#last = answer.catch(() => {});

    return answer;
  }

  findEarlyAnswer(call: Call): Approval | undefined {
    const { signal, script } = call.caller;

    return signal?.aborted || this.#refusedScripts.has(script)
      ? { isAllowed: false }
      : this.#earlyAnswers.get(call);
  }

  /** `needsAnswer` is false for a call that a new rule or grant has settled. */
  listOpenCalls(needsAnswer: (call: Call) => boolean): Call[] {
    return [...this.#waiting].filter((call) => !this.findEarlyAnswer(call) && needsAnswer(call));
  }

  getPosition(needsAnswer: (call: Call) => boolean): QueuePosition {
    return { answered: this.#answered, waiting: this.listOpenCalls(needsAnswer).length };
  }

  answer(calls: Call[], approval: Approval): void {
    for (const call of calls) this.#earlyAnswers.set(call, approval);
  }

  /** Also refuses whatever else this script would ask. */
  refuseAll(script: string | undefined): void {
    this.answer([...this.#waiting], { isAllowed: false });
    if (script) this.#refusedScripts.add(script);
  }

  /** Calls the listener whenever a call joins or leaves the queue. Returns what stops that. */
  subscribe(listener: () => void): () => void {
    this.#listeners.add(listener);

    return () => this.#listeners.delete(listener);
  }
}
