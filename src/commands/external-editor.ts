import { spawn } from "node:child_process";
import { once } from "node:events";
import { basename } from "node:path";
import { split } from "shlex";
import { launchKeys } from "../config/written.ts";
import { updateFile } from "../files/write.ts";
import { Failure } from "../model/problem.ts";
import { problemIn } from "../model/state.ts";
import type { Context } from "./context.ts";

const TAKES_LINE = /^(?:n?vim?|nano|emacs(?:client)?|micro|kak|hx)$/;

/** Opens the file that needs it most: one that doesn't parse, else the selected server's, else the user's. */
export async function editFile({
  manager,
  state,
  server,
  terminal,
  keyFor,
}: Context): Promise<void> {
  const { VISUAL, EDITOR } = manager.places.env;
  const faulty = (server && problemIn(server.state)?.file) ?? state.broken[0];
  const origin = faulty ? undefined : server?.origin;
  if (origin && !origin.source.isFile)
    throw new Failure(
      "An extension registered this server, so it has no file",
      `Press ${keyFor("edit")} instead.`,
    );
  const path = faulty ?? origin?.source.path ?? manager.targets.user.path;
  // Made here, the file is private; an editor would make it readable to all.
  if (!origin && !faulty) await updateFile(path, (text) => text ?? '{\n  "mcpServers": {}\n}\n');
  const [program = "", ...flags] = split(
    VISUAL || EDITOR || (process.platform === "win32" ? "notepad" : "vi"),
  );
  const line = origin && TAKES_LINE.test(basename(program)) ? [`+${origin.line}`] : [];
  await terminal.lend(async () => {
    await once(spawn(program, [...flags, ...line, path], { stdio: "inherit" }), "exit").catch(
      () => {
        throw new Failure(
          `The editor ${program} could not be started`,
          "Set EDITOR to one that is installed.",
        );
      },
    );
  });
  manager.reload();
  // What the user has just written needs no second look.
  const inFile = manager.store
    .getState()
    .projectEntries.filter((entry) => entry.origin.source.path === path);
  manager.arrivals.accept(launchKeys(inFile).difference(launchKeys(state.projectEntries)));
  manager.reload();
}
