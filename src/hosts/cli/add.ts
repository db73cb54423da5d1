// The `add` command, and the part of it that `install` shares.
import { text as readStream } from "node:stream/consumers";
import {
  type AddAnswers,
  type AddHandlers,
  type AddQuestion,
  type AddSource,
  addServers,
  type SaveChoice,
} from "../../features/add/flow.ts";
import { parseAddArguments } from "../../features/add/paste/add-arguments.ts";
import type { Manager } from "../../runtime/manager.ts";
import { createPrompter } from "../../shared/prompter.ts";
import { quoteShellWord } from "../../shared/shell-quote.ts";
import { confirmProjectSecret } from "./answers.ts";
import { warn } from "./output.ts";
import { type SaveFlags, save } from "./save.ts";
import { fillInDefaults, pickAlternative } from "./snippet.ts";

/** Runs the flow with a command's own answers, and saves the result. */
export async function runAddFlow(
  manager: Manager,
  source: AddSource,
  handlers: Omit<AddHandlers, "write-secret">,
  flags: SaveFlags,
): Promise<void> {
  let names: string[] = [];

  const user = createPrompter<AddQuestion, AddAnswers>({
    ...handlers,
    confirm(question) {
      names = question.servers.map(({ name }) => quoteShellWord(name));

      return handlers.confirm(question);
    },
    "write-secret": (question) => confirmProjectSecret(question, { mayAsk: !flags.dryRun }),
  });

  const changeSet = await addServers(manager, source, user);
  await save(manager, () => changeSet, flags);

  if (!flags.dryRun) warn(`Check it with: mcp-manager list ${names.join(" ")}`);
}

export async function add(manager: Manager, words: string[]): Promise<void> {
  const { name, entry, flags } = parseAddArguments(words);
  const choice: SaveChoice = {
    destination: flags.local ? "project" : "user",
    replace: Boolean(flags.replace),
  };

  const source: AddSource =
    name === "-"
      ? { kind: "snippet", text: await readStream(process.stdin) }
      : { kind: "typed", servers: [{ name, entry }], ...choice };

  await runAddFlow(
    manager,
    source,
    {
      "pick-alternative": ({ alternatives }) => pickAlternative(alternatives, flags.pick),
      "fill-in": ({ servers }) => fillInDefaults(servers, choice),
      "name-taken": () => "add-over",
      confirm: () => true,
    },
    { dryRun: Boolean(flags["dry-run"]) },
  );
}
