// Someone who calls a local server twice in a row may expect it to remember the first call.
import { join } from "node:path";
import type { Manager } from "../../runtime/manager.ts";
import { readOwnJson } from "../../shared/files/read.ts";
import { writeOwnJson } from "../../shared/files/write.ts";
import { fingerprint, objectOr } from "../../shared/json.ts";
import { warn } from "./output.ts";

const VERSION = 1;
const IN_A_ROW_MS = 10 * 60_000;

/** The hint comes with the second call, and not with those after it. */
function noteCall(manager: Manager, server: string): Promise<void> {
  const { dataDir, cwd } = manager.places;
  const path = join(dataDir, "last-call.json");
  const key = fingerprint([server, cwd]);
  const last = objectOr(readOwnJson(path));

  const isInARow = last.key === key && Date.now() - Number(last.at) < IN_A_ROW_MS;
  const count = isInARow ? Number(last.count) + 1 : 1;

  if (count === 2 && manager.server(server).config?.target.kind === "stdio")
    warn(
      `${server} starts afresh for each call. To keep it running between calls, add --session NAME.`,
    );

  return writeOwnJson(path, { version: VERSION, key, at: Date.now(), count });
}

export function hintAtSessions(manager: Manager): void {
  manager.calls.listen(({ sent }) => {
    void sent.then(({ server }) => manager.waitForSave(noteCall(manager, server)));
  });
}
