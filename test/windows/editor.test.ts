import assert from "node:assert/strict";
import { test } from "node:test";
import { fixture } from "../support/servers.ts";
import { isWine, windowsBox } from "./support.ts";

const RENAMING_SCRIPT = `const fs = require("node:fs");
const file = process.argv.at(-1);
fs.writeFileSync(process.env.HOME + "/args.json", JSON.stringify(process.argv.slice(2)));
fs.writeFileSync(file, fs.readFileSync(file, "utf8").replace("notes", "renamed"));`;

const EDITORS = {
  "a path": (box, script) => `${box.program("~/bin/edit.exe")} ${script} --wait`,
  "a quoted path with spaces": (box, script) =>
    `"${box.program("~/my tools/edit.exe")}" ${script} --wait`,
  "an unquoted path with spaces": (box, script) =>
    `${box.program("~/my tools/edit.exe")} ${script} --wait`,
  "a .cmd on PATH, and not the project's"(box, script) {
    box.shim("code", script);
    box.write("code.cmd", "@exit 1\r\n");
    return "code --wait";
  },
};

// Wine's cmd expands %NAME% even when it is escaped, so that part is tested only on real Windows.
const FOLDER = `R&D ^(1)!${isWine ? "" : " %SystemRoot%"}`;

for (const [name, createEditor] of Object.entries(EDITORS)) {
  test(`E opens the file in ${name}`, async (t) => {
    const box = windowsBox(t);
    const file = box.write(`~/${FOLDER}/mcp.json`, { mcpServers: { notes: fixture() } });
    box.write("~/scripts/rename.cjs", RENAMING_SCRIPT);
    const manager = box.manager({
      EDITOR: createEditor(box, box.path("~/scripts/rename.cjs")),
      PI_CODING_AGENT_DIR: box.path(`~/${FOLDER}`),
    });
    await manager.sees("1 up");
    manager.press("E");
    await manager.sees("renamed");
    assert.deepEqual(box.json("~/args.json"), ["--wait", file]);
  });
}

test("an editor that isn't there is reported", async (t) => {
  const box = windowsBox(t);
  box.servers({ notes: fixture() });
  const manager = box.manager({ EDITOR: "C:\\no\\edit.cmd" });
  await manager.sees("1 up");
  manager.press("E");
  await manager.sees("The editor C:\\no\\edit.cmd could not be started");
});
