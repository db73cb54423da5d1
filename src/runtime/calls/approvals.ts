// Asks the user about a call, and acts on the answer.
import { describeRule } from "../../config/describe-rules.ts";
import type { ArgumentRule } from "../../policy/arguments/types.ts";
import type { Decision } from "../../policy/decide.ts";
import { unlessAborted } from "../../shared/abort.ts";
import type { Ask, Menu } from "../../shared/dialog.ts";
import { getErrorMessage } from "../../shared/problem.ts";
import { abbreviateHome } from "../../shared/text.ts";
import type { AlwaysAllow, ConfigContext } from "../interfaces.ts";
import {
  type ApprovalAnswer,
  createReasonQuestion,
  createWaitingCallsQuestion,
  type OfferedRule,
  prepareApprovalQuestion,
  type SaveDetails,
} from "./approval-question.ts";
import { type Approval, ApprovalQueue } from "./approval-queue.ts";
import type { Call } from "./caller.ts";
import { decideCall, type ValidServer } from "./decide-call.ts";
import { createGrant, Grants } from "./grants.ts";
import { listRuleOffers, type RuleOffer } from "./rule-offers.ts";

/** A call that the rules ask about now, and that no grant covers. */
interface OpenQuestion {
  call: Call;
  server: ValidServer;
  decision: Extract<Decision, { access: "ask" }>;
}

const ALLOWED: Approval = { isAllowed: true };
const DECLINED: Approval = { isAllowed: false };

export class Approvals {
  readonly #context: ConfigContext;
  readonly #alwaysAllow: AlwaysAllow;
  readonly #grants: Grants;
  readonly #queue = new ApprovalQueue();

  constructor(context: ConfigContext, alwaysAllow: AlwaysAllow) {
    this.#alwaysAllow = alwaysAllow;
    this.#context = context;
    this.#grants = new Grants(context.store);
  }

  request(call: Call, ask: Ask): Promise<Approval> {
    if (!this.#findQuestion(call)) return Promise.resolve(ALLOWED);

    // A one-off caller has its own user, who need not wait for the answers of others.
    const queue = call.caller.isOneOff ? new ApprovalQueue() : this.#queue;

    return unlessAborted(
      queue.add(call, () => this.#decide(call, ask, queue)),
      call.caller.signal,
    );
  }

  /** Undefined also for a call that can't run any more. The check before it is sent then says why. */
  #findQuestion(call: Call): OpenQuestion | undefined {
    const { config, ...rest } = this.#context.store.getState().servers.get(call.server) ?? {};
    if (!config) return undefined;

    const server = { ...rest, name: call.server, config };
    const decision = decideCall(
      server,
      call.tool,
      call.args,
      call.caller.kind === "app" ? "app" : "model",
    );
    if (decision.access !== "ask" || this.#grants.covers(server, call, decision.askingRules ?? []))
      return undefined;

    return { call, server, decision };
  }

  async #decide(call: Call, ask: Ask, queue: ApprovalQueue): Promise<Approval> {
    // An earlier answer may have settled this call too.
    const earlyAnswer = queue.findEarlyAnswer(call);
    const question = this.#findQuestion(call);
    if (earlyAnswer || !question) return earlyAnswer ?? ALLOWED;

    // It is made first, so that it ends if the config changes while the user reads.
    const grant = createGrant(question.server, call.tool, question.decision.askingRules ?? []);
    const { answer, offer } = await this.#askUntilAnswered(question, ask, queue);

    switch (answer) {
      case "here":
      case "session":
        this.#grants.add({ ...grant, limit: answer === "here" ? offer : undefined });
        return ALLOWED;
      case "rule":
      case "always":
        await this.#saveException(call, answer === "rule" ? offer?.rule : undefined);
        return ALLOWED;
      case "none":
        queue.refuseAll(call.caller.script);
        return DECLINED;
      case "why": {
        const form = await ask(createReasonQuestion(call), call.caller.signal);

        return { isAllowed: false, reason: form?.values.reason?.trim() };
      }
      default:
        return answer === "yes" ? ALLOWED : DECLINED;
    }
  }

  /** Widening the rule, and reading the waiting calls, both lead back to the question. */
  async #askUntilAnswered(
    question: OpenQuestion,
    ask: Ask,
    queue: ApprovalQueue,
  ): Promise<{ answer: ApprovalAnswer | undefined; offer: RuleOffer | undefined }> {
    const { call, server } = question;
    const offers = listRuleOffers(server, call, this.#context.places);
    let offerAt = 0;
    let answer: ApprovalAnswer | undefined;

    do {
      if (answer === "wider") offerAt = (offerAt + 1) % offers.length;

      const menu = await this.#createMenu(question, offers, offerAt, queue);
      const again = answer && { isInvited: true, initial: answer };

      answer = (await ask({ ...menu, ...again }, call.caller.signal))?.value as
        | ApprovalAnswer
        | undefined;
      if (answer === "waiting") answer = await this.#askAboutWaitingCalls(call, ask, queue);
    } while (answer === "wider" || answer === "waiting");

    return { answer, offer: offers[offerAt] };
  }

  async #createMenu(
    question: OpenQuestion,
    offers: RuleOffer[],
    offerAt: number,
    queue: ApprovalQueue,
  ): Promise<Menu> {
    const createQuestion = prepareApprovalQuestion({
      call: question.call,
      because: question.decision.because,
      always: await this.#describeSave(question, undefined),
      offer: await this.#describeOffer(question, offers, offerAt),
      home: this.#context.places.home,
    });

    const known = new WeakMap<Call, boolean>();
    const needsAnswer = (call: Call): boolean => {
      if (!known.has(call)) known.set(call, this.#findQuestion(call) !== undefined);

      return known.get(call) === true;
    };
    const read = (): Menu => createQuestion(queue.getPosition(needsAnswer));

    return { ...read(), live: { read, subscribe: (listener) => queue.subscribe(listener) } };
  }

  async #describeOffer(
    question: OpenQuestion,
    offers: RuleOffer[],
    offerAt: number,
  ): Promise<OfferedRule | undefined> {
    const offer = offers[offerAt];
    if (!offer) return undefined;

    const nextAt = (offerAt + 1) % offers.length;
    const next =
      nextAt === offerAt ? undefined : { label: offers[nextAt]?.label ?? "", isWider: nextAt > 0 };
    const save = offer.canBeSaved
      ? await this.#describeSave(question, offer.rule)
      : { unavailable: "A saved rule couldn't cover this tool's other paths" };

    return { ...offer, save, next };
  }

  async #describeSave(
    { call, decision }: OpenQuestion,
    rule: ArgumentRule | undefined,
  ): Promise<SaveDetails> {
    const file = abbreviateHome(decision.because.file ?? "", this.#context.places.home);

    if (decision.because.kind === "review") return { unavailable: "Review the change first" };

    // No exception beats an argument rule that asks.
    if (decision.askingRules) return { unavailable: `Change that in ${file}` };

    return this.#alwaysAllow.describe(this.#context, call.server, call.tool, rule);
  }

  /** Returns the answer for `current`, which is among them. "waiting" leads back to its own question. */
  async #askAboutWaitingCalls(
    current: Call,
    ask: Ask,
    queue: ApprovalQueue,
  ): Promise<ApprovalAnswer> {
    const calls = queue.listOpenCalls((call) => this.#findQuestion(call) !== undefined);
    const answer = await ask(createWaitingCallsQuestion(calls), current.caller.signal);

    if (!answer) return "no";
    if (answer.value !== "yes" && answer.value !== "no") return "waiting";

    queue.answer(calls, answer.value === "yes" ? ALLOWED : DECLINED);

    return answer.value;
  }

  /** The user has approved this call even if the edit fails. With no rule, the exception is for the whole tool. */
  async #saveException(
    { server, tool, caller }: Call,
    rule: ArgumentRule | undefined,
  ): Promise<void> {
    const name = `${server}/${tool.name}`;

    try {
      const changeSet = await this.#alwaysAllow.plan(this.#context, server, tool, rule);
      const { commit } = await import("../../changes/commit.ts");
      const { results } = await commit(this.#context, changeSet);

      const whereSaved = results
        .map(({ paths, isTemporary }) =>
          isTemporary ? "until Pi exits" : `in ${paths.join(" and ")}`,
        )
        .join(" and ");
      const what = rule
        ? `Saved the rule "${describeRule(rule)}" for ${server}`
        : `${name} runs without asking`;

      caller.onNotice?.(`${what}, ${whereSaved}. \`mcp-manager undo\` takes that back.`);
    } catch (error) {
      caller.onNotice?.(`${name} is allowed only this once. ${getErrorMessage(error)}`);
    }
  }
}
