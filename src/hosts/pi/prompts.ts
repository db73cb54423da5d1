import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { isActive } from "../../config/server.ts";
import type { Requests, User } from "../../runtime/interfaces.ts";
import type { Prompt } from "../../shared/catalog.ts";
import { ToolNames } from "../../shared/naming.ts";
import { messageOf } from "../../shared/problem.ts";
import { firstLine, printable, shorten } from "../../shared/text.ts";
import { notify } from "./say.ts";

/** Offers each server's prompts as `/mcp__server__prompt` commands, from the cache too. */
export class PromptCommands {
  readonly #pi: ExtensionAPI;
  readonly #manager: () => Requests & User;
  readonly #names = new ToolNames();
  readonly #offered = new WeakSet<Prompt[]>();

  constructor(pi: ExtensionAPI, manager: () => Requests & User) {
    this.#pi = pi;
    this.#manager = manager;
  }

  sync(context?: ExtensionContext): void {
    let isNew = false;
    for (const { name: server, catalog } of this.#manager().servers().filter(isActive)) {
      if (!catalog?.prompts.length || this.#offered.has(catalog.prompts)) continue;
      this.#offered.add(catalog.prompts);
      const names = this.#names.assign(
        server,
        catalog.prompts.map(({ name }) => name),
      );
      for (const [at, prompt] of catalog.prompts.entries())
        this.#register(names[at] as string, server, prompt);
      isNew = true;
    }
    // Pi lists the commands for completion once. Adding a provider, even one that changes nothing, makes it look again.
    if (isNew && context?.mode === "tui")
      context.ui.addAutocompleteProvider((provider) => provider);
  }

  #register(command: string, server: string, prompt: Prompt): void {
    const usage = prompt.arguments.map(({ name, required }) =>
      required ? `<${name}>` : `[${name}]`,
    );
    const load = () => import("./prompt-run.ts");
    this.#pi.registerCommand(command, {
      description: shorten(printable([...usage, firstLine(prompt.description)].join(" ")), 200),
      getArgumentCompletions: (typed) =>
        load()
          .then(({ completePrompt }) => completePrompt(this.#manager(), server, prompt, typed))
          .catch(() => null),
      handler: (typed, context) =>
        load()
          .then(({ runPrompt }) =>
            runPrompt(this.#pi, context, this.#manager(), server, prompt, typed),
          )
          .catch((error: unknown) => notify(context, messageOf(error), "error")),
    });
  }
}
