// The shell as a client: tools with key=value arguments, resources, prompts and profiles.
import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { startTestManager } from "../../support/manager.ts";
import { CLI, sandbox } from "../../support/sandbox.ts";
import { everything, fixture } from "../../support/servers.ts";
import { runInPty } from "../../support/terminal.ts";

test("the example in a tool's help runs, and a wrong key is refused before anything is sent", async () => {
  using box = sandbox({ s: everything() });

  const help = (await box.cli("tools", "s/get-sum")).stdout;
  expect(help).toContain("a (number, required)");
  expect(help).toContain("mcp-manager call s get-sum a=1 b=1");

  expect((await box.cli("call", "s/get-sum", "a=1", "b=1")).stdout).toContain("is 2");
  expect((await box.cli("explain", "s/get-sum", "a=1")).code).toBe(0);
  expect(await box.cli("call", "s", "echo", "mesage=hi")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('"message"'),
  });
});

test("a cached schema that is out of date neither refuses nor mistypes a value", async () => {
  const withSchema = (properties) =>
    JSON.stringify({
      only: true,
      tools: [{ name: "echo", inputSchema: { type: "object", properties } }],
    });
  const { command, args } = fixture();
  using box = sandbox({
    s: { command: "sh", args: ["-c", `exec ${command} ${args[0]} "$(cat ~/options)"`] },
  });
  box.write("~/options", withSchema({ id: { type: "number" } }));
  await box.cli("tools");

  box.write("~/options", withSchema({ id: { type: "string" } }));
  expect((await box.cli("call", "s", "echo", "id=1")).stdout).toBe('{"id":"1"}');

  box.write("~/options", withSchema({ added: { type: "string" } }));
  expect((await box.cli("call", "s", "echo", "added=1")).stdout).toBe('{"added":"1"}');
});

test("a file's text goes to the server and back into a pipe exactly", async () => {
  using box = sandbox({ s: everything() });
  const content = "\ufeffred \x1b[31m\r\n\r\n";

  const { stdout } = await box.cli("call", "s", "echo", `message@${box.write("in.txt", content)}`);

  expect(stdout).toBe(`Echo: ${content}`);
});

test("--save writes images, and never over a file", async () => {
  using box = sandbox({ s: everything() });
  box.write("out/get-tiny-image-1.png", "mine");

  const { stdout } = await box.cli("call", "s", "get-tiny-image", "--save", "out");

  expect(stdout).toContain(box.path("out/get-tiny-image-2.png"));
  expect(box.read("out/get-tiny-image-2.png")).toContain("PNG");
  expect(box.read("out/get-tiny-image-1.png")).toBe("mine");
  expect(readdirSync(box.path("out"))).toHaveLength(2);
});

test.each([[[]], [["--session", "job"]]])(
  "resources and prompts obey the rules, with %j",
  async (flags) => {
    using box = sandbox({ s: everything() });
    const cli = (line) => box.cli(...line.split(" "), ...flags);

    const { resources, resourceTemplates } = JSON.parse(
      (await cli("resource list s --json")).stdout,
    );
    expect(resourceTemplates).not.toHaveLength(0);
    expect((await cli(`resource read s ${resources[0].uri}`)).stdout).toContain("Everything");
    expect((await cli("prompt list s")).stdout).toContain("args-prompt city=… [state=…]");
    expect((await cli("prompt get s args-prompt city=Oslo")).stdout).toContain("Oslo");
    expect((await cli("prompt get s args-prompt")).stderr).toContain("needs city");

    await box.cli("expose", "s", "hidden");

    for (const line of [
      "resource list s",
      `resource read s ${resources[0].uri}`,
      "prompt get s simple-prompt",
    ])
      expect((await cli(line)).stderr).toContain("hidden by its rules");
  },
);

test("a profile of what was used has the model's calls, and not the user's own", async () => {
  using box = sandbox({ s: fixture() });
  await box.cli("call", "s", "pid");
  expect((await box.cli("profile", "save", "work", "--used")).stderr).toContain(
    "No call by a model",
  );

  await using manager = await startTestManager(box);
  await manager.calls.call({ server: "s", name: "echo", args: {} }, { kind: "model" });
  await manager.calls.call({ server: "s", name: "stats", args: {} }, { kind: "user" });
  await manager.close();

  await box.cli("profile", "save", "work", "--used");
  expect((await box.cli("profile", "list")).stdout).toBe("work: s/echo\n");

  await box.cli("profile", "remove", "work");
  expect(box.json().profiles).toEqual({});
});

test("try saves nothing until one key is pressed", async () => {
  using box = sandbox({ other: fixture({ name: "other" }) });
  const before = box.read();
  const { command, args } = fixture();
  await using terminal = runInPty(box, process.execPath, [CLI, "try", "--", command, ...args]);

  await terminal.sees("1 up");
  expect(box.read()).toBe(before);
  expect(box.starts("other")).toEqual([]);

  terminal.press("+");
  await terminal.sees("Added stdio");
  expect(box.json().mcpServers.stdio).toEqual({ command, args });
});

test("try runs the script that was typed, under any profile, and keeps its rules to itself", async () => {
  using box = sandbox({}, { profiles: { none: [] }, settings: { profile: "none" } });
  box.write("server.mjs", `import ${JSON.stringify(fixture().args[0])};`);
  await using terminal = runInPty(box, process.execPath, [CLI, "try", "--", "node", "server.mjs"]);
  await terminal.sees("1 up");

  terminal.press(" ");
  await terminal.sees("until you quit");

  expect(box.exists("~/.pi/agent/mcp-manager/restrictions.json")).toBe(false);
});

test("a mistyped command is named, with the nearest one", async () => {
  using box = sandbox({});

  expect((await box.cli("tols", "memory", "--json")).stderr).toContain(
    `unknown command 'tols'. Did you mean "tools"?`,
  );
});

test("completion uses the cache, and offers no name that a shell would act on", async () => {
  const echo = {
    name: "echo",
    inputSchema: { type: "object", properties: { order: { enum: ["up", "down"] } } },
  };
  using box = sandbox({ s: fixture({ only: true, tools: [echo, "e$(id)"] }) });
  const complete = async (line) =>
    (await box.cli("completion", "words", "--", ...line.split(" "))).stdout.trim();
  await box.cli("tools");
  const starts = box.starts();

  expect(await complete("res")).toBe("resource");
  expect(await complete("call --session x ")).toBe("s");
  expect(await complete("call s e")).toBe("echo");
  expect(await complete("call s/e")).toBe("s/echo");
  expect(await complete("call s/echo ")).toBe("order=");
  expect(await complete("call s echo order=d")).toBe("order=down");
  expect(box.starts()).toEqual(starts);
});

test("a new profile of the user's doesn't lift the limits that a project chose under that name", async () => {
  using box = sandbox({ s: fixture() });
  box.trust();
  box.write(".pi/mcp.json", { profiles: { team: ["s/echo"] }, settings: { profile: "team" } });

  await box.cli("profile", "save", "team", "s");

  expect((await box.cli("call", "s", "pid")).code).toBe(1);
  expect((await box.cli("profile", "save", "team", "s/pid")).stderr).toContain(
    "replaces the one that had s",
  );
});
