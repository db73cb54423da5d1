import type { Controller } from "./controller.ts";

/** What the manager does first: a plain open, `/mcp setup`, or `/mcp login`. */
export type Opening = { kind: "manager" } | { kind: "setup" } | { kind: "sign-in"; server: string };

export function runOpeningCommand(controller: Controller, opening: Opening): Promise<void> {
  return controller.run({
    async run(context) {
      if (opening.kind === "setup") return (await import("./import.ts")).runSetup(context);
      if (opening.kind === "sign-in")
        return (await import("./sign-in.ts")).signIn(context, opening.server);

      if (context.state.servers.size === 0) (await import("./import.ts")).lookForImports(context);
    },
  });
}
