import { describe, expect, test } from "vitest";
import { createReadTool, createWriteTool, db, readCalledTools } from "../support/access.ts";
import { launch } from "../support/app.tsx";
import { call, scriptedModel } from "../support/model.ts";
import { interactivePi } from "../support/pi.ts";
import { sandbox } from "../support/sandbox.ts";
import { fixture } from "../support/servers.ts";

const FORM = {
  method: "elicitation/create",
  params: {
    message: "Who is it?",
    requestedSchema: { type: "object", properties: { name: { type: "string" } } },
  },
};
const requestAnswer = (app, request) =>
  app.manager.text("s", "ask", { requests: [request] }).then((text) => JSON.parse(text)[0]);

describe("in the manager", () => {
  test.each([
    ["the Add form", ["a", "npx some"], "-server", "npx some-server"],
    ["a filter", ["/", "so"], "me", "/ some"],
  ])("a question waits behind %s, and says so", async (_, openingKeys, laterKeys, typed) => {
    using box = sandbox({ s: fixture() });
    await using app = await launch(box);
    await app.press(...openingKeys);
    const answer = requestAnswer(app, FORM);
    await app.sees('A question is waiting: The MCP server "s" asks');
    await app.press(laterKeys);
    expect(app.text()).toContain(typed);

    await app.press("escape", "tab", "Ada", "enter");
    expect(await answer).toEqual({ action: "accept", content: { name: "Ada" } });
  });

  test("a form takes no text, paste or Enter before Tab", async () => {
    using box = sandbox({ s: fixture() });
    await using app = await launch(box);
    const answer = requestAnswer(app, FORM);

    await app.sees("Who is it?");
    await app.press("enter", "my password", "enter");
    await app.paste("my token");
    expect(app.text()).toContain("What you typed was ignored");

    await app.press("tab", "Ada", "enter");
    expect(await answer).toEqual({ action: "accept", content: { name: "Ada" } });
  });

  test("letters never move the cursor or answer an approval question, before Tab or after it", async () => {
    using box = sandbox({ db: db({ approveTools: true }) });
    await using app = await launch(box);
    const letters = "abcdefghijklmnopqrstuvwxyz 123 JKY";
    const result = app.manager.call("db", "drop", {}, { kind: "model", ask: app.manager.ask });

    result.catch(() => {});
    await app.sees("Run drop");
    await app.press(letters, "end", "pagedown", "enter", "tab", letters, "pagedown");
    expect(app.cursor().trim()).toBe("> No");
    expect(app.terminal.copied).toEqual([]);

    await app.press("enter");
    await expect(result).rejects.toThrow("declined");

    await app.press("D", "jq", "enter");
    expect(readCalledTools(box)).toEqual([]);
    expect(Object.keys(box.json().mcpServers)).toEqual(["db"]);
  });

  test("every argument can be read, as text, with the short ones first", async () => {
    using box = sandbox({ db: db({ approveTools: true }) });
    await using app = await launch(box, { columns: 60, rows: 16 });
    const args = { body: `${"line\n".repeat(40)}the end`, "ta\x1b[8mble": "users\u202e" };

    app.manager.call("db", "drop", args, { kind: "model", ask: app.manager.ask }).catch(() => {});
    await app.sees('ta\\u001b[8mble: "users\\u202e" body:');
    await app.press(...Array(12).fill("pagedown"));
    expect(app.text()).toContain("│ the end");
  });
});

describe("in Pi", () => {
  test('typing "just stop", Enter approves no sampling', async () => {
    using box = sandbox({ s: fixture({}, { exposure: "direct" }) });
    const sampling = {
      method: "sampling/createMessage",
      params: { messages: [{ role: "user", content: { type: "text", text: "Hi" } }], maxTokens: 5 },
    };
    using model = await scriptedModel(box, [call("mcp__s__ask", { requests: [sampling] })]);
    await using pi = await interactivePi(box);

    await pi.submit("Go");
    await pi.sees("wants to use your model");
    pi.press("just stop", "enter");
    await pi.sees("What you typed was ignored");
    pi.press("escape");
    await pi.sees("Finished");
    expect(model.requests).toHaveLength(2);
    expect(model.results()[0]).toContain("User rejected");
  });

  /** Starts a turn. The model makes a call that needs approval once `prepare` has pressed its keys. */
  async function askWhileUserIsBusy(box, prepare) {
    const prepared = Promise.withResolvers();
    const model = await scriptedModel(box, [
      () => prepared.promise.then(() => call("mcp__db__drop")),
    ]);
    const pi = await interactivePi(box);
    await pi.submit("Go");
    await expect.poll(() => model.requests).toHaveLength(1);

    await prepare(pi);
    prepared.resolve();
    await pi.sees("A question is waiting: Run drop");
    return { model, pi };
  }

  test.each([
    ["it is cleared", "ctrl+u", false],
    ["F2 is pressed", "\x1bOQ", true],
  ])("a question waits behind an unsent draft until %s", async (_, key, isKept) => {
    using box = sandbox({ db: db({ exposure: "direct", approveTools: true }) });
    const started = await askWhileUserIsBusy(box, async (pi) => {
      pi.press("wait a");
      await pi.sees("wait a");
    });
    using _model = started.model;
    await using pi = started.pi;
    pi.press(" moment");
    await pi.sees("wait a moment");
    expect(pi.text()).not.toContain("Allow once");

    pi.press(key);
    await pi.sees("Allow once");
    pi.press("down", "enter");
    await pi.sees("Finished");
    expect(readCalledTools(box)).toEqual(["drop"]);
    expect(pi.text().includes("wait a moment")).toBe(isKept);
    expect(pi.text()).not.toContain("is waiting");
  });

  test("a question waits behind one of Pi's own lists", async () => {
    using box = sandbox({ db: db({ exposure: "direct", approveTools: true }) });
    const started = await askWhileUserIsBusy(box, async (pi) => {
      pi.press("ctrl+l");
      await pi.sees("scripted-mini");
    });
    using _model = started.model;
    await using pi = started.pi;

    pi.press("down", "escape");
    await pi.sees("Allow once");
    pi.press("enter");
    await pi.sees("Finished");
    expect(readCalledTools(box)).toEqual([]);
  });
});

describe("an app in Pi", () => {
  const tools = [
    createReadTool("show", { _meta: { ui: { resourceUri: "ui://app" } } }),
    createReadTool("peek"),
    createWriteTool("drop"),
    createWriteTool("save"),
  ];
  const resources = [
    { uri: "ui://app", mimeType: "text/html;profile=mcp-app", text: "<p>App</p>" },
  ];
  const HOOK = `export default (pi) => pi.on("tool_call", ({ toolName }) =>
    toolName === "mcp__db__drop" ? { block: true, reason: "Blocked by the hook" } : undefined);`;
  const callFromApp = async (box, name) => {
    await expect.poll(() => box.opened()).toHaveLength(1);

    const body = JSON.stringify({ method: "tools/call", params: { name } });
    return (await fetch(`${box.opened()[0]}request`, { method: "POST", body })).text();
  };

  test("its calls go through the permission hooks, also after the turn", async () => {
    using box = sandbox({ db: db({ exposure: "direct" }, { tools, resources }) });
    using _model = await scriptedModel(box, [call("mcp__db__show")]);
    await using pi = await interactivePi(box, ["-e", box.write("~/hook.js", HOOK)]);

    await pi.submit("Go");
    await pi.sees("Finished");
    expect(await callFromApp(box, "drop")).toContain("Blocked by the hook");

    const saving = callFromApp(box, "save");
    await pi.sees("Allow while this app is open");
    pi.press("down", "enter");
    expect(await saving).toContain("save got");
    expect(readCalledTools(box)).toEqual(["show", "save"]);
  });

  test("when the hooks can't run, each call that isn't read-only asks separately, and says why", async () => {
    using box = sandbox({ db: db({}, { tools, resources }) });
    using _model = await scriptedModel(box);
    await using pi = await interactivePi(box);

    await pi.submit("/mcp");
    await pi.sees("1 up");
    pi.press("2", "t", "enter");
    await pi.sees("show got");
    for (const [name, message] of [
      ["save", "can't run its permission hooks"],
      ["save", "can't run its permission hooks"],
      ["peek", "Allow while this app is open"],
    ]) {
      const answer = callFromApp(box, name);
      await pi.sees(message);
      expect(pi.text().includes("while this app is open")).toBe(name === "peek");

      pi.press("down", "enter");
      expect(await answer).toContain(`${name} got`);

      await pi.gone(message);
    }
  });
});
