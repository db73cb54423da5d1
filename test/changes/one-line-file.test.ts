import { expect, test } from "vitest";
import { findEditedPart } from "../../src/config/text/edited-part.ts";
import { sandbox } from "../support/sandbox.ts";

const servers = Array.from({ length: 400 }, (_, at) => [
  `s${at}`,
  { command: "server", description: "word ".repeat(200), env: { TOKEN: `hunter${at}secret` } },
]);
const TEXT = JSON.stringify({ mcpServers: Object.fromEntries(servers) });

test.each(["s0", "s200", "s399"])("an edit to %s in a large file of one line", async (name) => {
  using box = sandbox();
  box.write(box.userFile, TEXT);

  const { stdout } = await box.cli("disable", name, "--dry-run");
  expect(stdout).toContain('"enabled"');
  expect(stdout).not.toContain("hunter");

  await box.cli("disable", name);
  expect(box.json().mcpServers[name].enabled).toBe(false);
  expect(findEditedPart(TEXT, box.read()).before.length).toBeLessThan(TEXT.length / 2);

  // A later edit by hand moves the change, so undo has to find it by its neighbours.
  box.write(box.userFile, ` ${box.read()}`);
  await box.cli("undo");
  expect(box.read()).toBe(` ${TEXT}`);
});
