// How a flow, such as adding a server, talks to the user without knowing which host it runs in.

/** For each kind of question, the type of its answer. A notice needs none, so its answer is `undefined`. */
type AnswerTypes<Question extends { kind: string }> = Record<Question["kind"], unknown>;

export interface Prompter<
  Question extends { kind: string },
  Answers extends AnswerTypes<Question>,
> {
  ask<Asked extends Question>(question: Asked): Promise<Answers[Asked["kind"]]>;
}

type Reply<Answer> = [Answer] extends [undefined] ? unknown : Answer | Promise<Answer>;

/** A host's way to answer each kind of question. A handler may throw, which ends the flow. */
export type Handlers<Question extends { kind: string }, Answers extends AnswerTypes<Question>> = {
  [Kind in Question["kind"]]: (question: Extract<Question, { kind: Kind }>) => Reply<Answers[Kind]>;
};

export function createPrompter<
  Question extends { kind: string },
  Answers extends AnswerTypes<Question>,
>(handlers: Handlers<Question, Answers>): Prompter<Question, Answers> {
  return {
    async ask(question) {
      // TypeScript can't tell that a question's kind selects the handler for that same kind.
      const handle = handlers[question.kind as Question["kind"]] as (asked: Question) => never;

      return handle(question);
    },
  };
}
