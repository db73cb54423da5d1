// The commands `rule` and `explain`.
import { describeCallReason, describeDoubt, describeRule } from "../../config/describe-rules.ts";
import type { ActiveServer } from "../../config/server.ts";
import { getPolicy } from "../../features/rules/edit-rules.ts";
import { buildRule, parseTypedTest } from "../../features/rules/typed-tests.ts";
import { listArgumentLayers } from "../../policy/arguments/layers.ts";
import type { ArgumentRule } from "../../policy/arguments/types.ts";
import type { Decision } from "../../policy/decide.ts";
import { ACCESSES, type Access, type ArgumentLayer } from "../../policy/types.ts";
import { decideCall } from "../../runtime/calls/decide-call.ts";
import type { Manager } from "../../runtime/manager.ts";
import { maskJson } from "../../secrets/mask.ts";
import { Failure, UsageFailure } from "../../shared/problem.ts";
import { quoteShellWord } from "../../shared/shell-quote.ts";
import { didYouMean, plural } from "../../shared/text.ts";
import { Editor } from "../editor.ts";
import { readArguments, type Subject } from "./argument-words.ts";
import { chooseServerOptions, type EditFlags, toEditOptions } from "./change.ts";
import { prepareCall } from "./operations.ts";
import { print, printJson, warn } from "./output.ts";
import { save } from "./save.ts";

interface RuleFlags extends EditFlags {
  when?: string[];
  unless?: string[];
  remove?: string;
  json?: boolean;
}

const showExample = (name: string): string =>
  `mcp-manager rule ${quoteShellWord(name)} refuse '*' --when 'path glob **/.env*'`;

const listRules = (manager: Manager, name: string): ArgumentLayer[] =>
  listArgumentLayers(getPolicy(manager.server(name)));

function printRules(manager: Manager, name: string, { json }: RuleFlags): void {
  const layers = listRules(manager, name);

  if (json) {
    printJson(layers.map(({ rule, file }, at) => ({ number: at + 1, ...maskJson(rule), file })));
    return;
  }

  if (layers.length === 0) {
    warn(`${name} has no argument rules. Add one, as in: ${showExample(name)}`);
    return;
  }

  const lines = layers.flatMap(({ rule, file }, at) => [
    ...(file === layers[at - 1]?.file ? [] : [`In ${file}:`]),
    `  ${at + 1}. ${describeRule(rule)}`,
  ]);

  print(lines.join("\n"));
}

async function removeRule(
  manager: Manager,
  name: string,
  number: string,
  flags: RuleFlags,
): Promise<void> {
  const layers = listRules(manager, name);
  const layer = /^\d+$/.test(number) ? layers[Number(number) - 1] : undefined;

  if (!layer)
    throw new Failure(
      `${name} has no rule ${number}`,
      `It has ${plural(layers.length, "rule")}. \`mcp-manager rule ${quoteShellWord(name)}\` lists them with their numbers.`,
    );

  await save(manager, () => new Editor(manager).removeArgumentRule(name, layer), flags);
}

function readAccess(word: string): Access {
  const access = ACCESSES.find((each) => each === word.toLowerCase());
  if (access) return access;

  throw new UsageFailure(
    `"${word}" is not what a rule can do`,
    didYouMean(word, ACCESSES) ?? "Use allow, ask or refuse.",
  );
}

async function readRule(
  manager: Manager,
  name: string,
  access: Access,
  tool: string,
  flags: RuleFlags,
): Promise<ArgumentRule> {
  const when = (flags.when ?? []).map(parseTypedTest);
  const unless = (flags.unless ?? []).map(parseTypedTest);

  // The schemas say whether the value of an `is` is text.
  if (!manager.server(name).catalog) await manager.connect(name).catch(() => {});

  return buildRule(manager.server(name), { tool, access, when, unless });
}

export async function runRuleCommand(
  manager: Manager,
  name: string,
  accessWord: string | undefined,
  tool: string | undefined,
  flags: RuleFlags,
): Promise<void> {
  const hasTests = flags.when !== undefined || flags.unless !== undefined;
  const isAdding = accessWord !== undefined || hasTests;

  if (flags.remove !== undefined && isAdding)
    throw new UsageFailure(
      "--remove takes only a rule's number",
      "Add the new rule with a command of its own.",
    );
  if (flags.remove !== undefined) return removeRule(manager, name, flags.remove, flags);
  if (!isAdding) return printRules(manager, name, flags);

  const access = accessWord === undefined ? undefined : readAccess(accessWord);
  if (!access || !tool || !hasTests)
    throw new UsageFailure(
      "A rule needs allow, ask or refuse, then a tool, and --when or --unless",
      `For example: ${showExample(name)}`,
    );

  const rule = await readRule(manager, name, access, tool, flags);

  // An allow rule must go to the file that asks, so no override is offered for it.
  const options =
    access === "allow"
      ? toEditOptions(manager, flags)
      : await chooseServerOptions(manager, name, flags);

  await save(manager, () => new Editor(manager).addArgumentRule(name, rule, options), flags);
}

const DECISION_WORDS: Record<Access, string> = {
  allow: "allow: this call would run without a question",
  ask: "ask: you would be asked about this call",
  refuse: "refuse: this call would not be sent",
};

function toDecisionJson({ access, because }: Decision): object {
  return {
    access,
    because: because && describeCallReason(because),
    rule: because?.kind === "argument" ? maskJson(because.layer.rule) : undefined,
    file: because?.file,
    doubt: because?.doubt && describeDoubt(because.doubt),
  };
}

/** Calls no tool. It starts the server only if its list of tools lacks this one. */
export async function explainCall(
  manager: Manager,
  { server: name, name: toolName, words }: Subject,
  { json }: { json?: boolean },
): Promise<void> {
  const { tool, args } = await prepareCall(manager, name, toolName, await readArguments(words));
  const decision = decideCall(manager.server(name) as ActiveServer, tool, args);
  const { access, because } = decision;

  if (json) return printJson(toDecisionJson(decision));

  print(DECISION_WORDS[access]);
  print(
    because
      ? `  Because of ${describeCallReason(because)}.`
      : "  No rule asks about it, or refuses it.",
  );
  if (because?.doubt) print(`  ${describeDoubt(because.doubt)}`);
}
