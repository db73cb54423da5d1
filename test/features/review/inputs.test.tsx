// A teammate's first run of a project whose file describes its variables.
import { expect, test } from "vitest";
import { launch } from "../../support/app.tsx";
import { sandbox } from "../../support/sandbox.ts";
import { fixture } from "../../support/servers.ts";

function clonedProject() {
  const box = sandbox({});

  box.trust();
  box.write(".mcp.json", {
    inputs: [
      { id: "WIKI_KEY", description: "Your token from the wiki's settings", password: true },
      { id: "TEAM", description: "Your team's short name" },
    ],
    mcpServers: {
      wiki: fixture({}, { env: { KEY: "${WIKI_KEY}", TEAM: "${TEAM}" } }),
      board: fixture({}, { env: { TEAM: "${TEAM}" } }),
      plain: fixture({}, { env: { TEAM: "${TEAM:-all}" } }),
    },
  });

  return box;
}

test("the shell says what each server needs, with the descriptions", async () => {
  using box = clonedProject();

  const { stdout } = await box.cli("list");

  expect(stdout).toContain("wiki: needs a key");
  expect(stdout).toContain("board: needs a value");
  expect(stdout).toContain("plain: connected");
  expect((await box.cli("doctor")).stdout).toContain(
    "WIKI_KEY (Your token from the wiki's settings)",
  );
});

test("one form asks for everything, and masks only the secret", async () => {
  using box = clonedProject();
  await using app = await launch(box);
  await app.sees("needs a key");

  await app.press("/wiki", "enter", "K");
  await app.sees("Your team's short name");
  await app.press("a-long-secret", "tab", "north");

  expect(app.text()).toContain("north");
  expect(app.text()).not.toContain("a-long-secret");

  await app.press("enter");
  await app.sees("3 up");

  expect(box.read(".mcp.json")).not.toContain("north");
});
