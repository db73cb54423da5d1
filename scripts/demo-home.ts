import { symlinkSync } from "node:fs";
import { sandbox } from "../test/support/sandbox.ts";
import { broken, everything, filesystem, memory, ROOT } from "../test/support/servers.ts";

/** A scratch home with the three reference servers and a broken one. */
export function createDemoHome(): ReturnType<typeof sandbox> {
  const box = sandbox();
  symlinkSync(ROOT, box.path("~/repo"));

  const withShortPaths = (entry: { args: string[] }): object => ({
    ...entry,
    command: "node",
    args: entry.args.map((arg) => arg.replace(ROOT, "~/repo/")),
  });

  box.write("notes.txt", "Try read_text_file on this file.\n");
  box.servers({
    everything: withShortPaths(everything()),
    files: withShortPaths(
      filesystem({ exposure: "direct", description: "Read and write the project's files" }),
    ),
    memory: withShortPaths(
      memory({ exposure: "deferred", description: "A knowledge graph that lasts" }),
    ),
    ledger: withShortPaths(broken({ env: { LEDGER_TOKEN: "not-a-real-token" } })),
  });

  return box;
}
