import { describe, expect, test } from "vitest";
import { launch } from "../../support/app.tsx";
import { statelessOverHttp } from "../../support/http-server.ts";
import { call, scriptedModel } from "../../support/model.ts";
import { ask, interactivePi, isOldestPi, rpcPi } from "../../support/pi.ts";
import { sandbox } from "../../support/sandbox.ts";
import { everything, fixture, stateless } from "../../support/servers.ts";

const direct = { exposure: "direct" };
const form = (message) => ({
  method: "elicitation/create",
  params: { message, requestedSchema: { type: "object", properties: { a: { type: "string" } } } },
});
const page = (url) => ({ mode: "url", message: "Pay here", elicitationId: "1", url });
const sampling = (more = {}) => ({
  method: "sampling/createMessage",
  params: {
    messages: [{ role: "user", content: { type: "text", text: "Hi" } }],
    maxTokens: 42,
    ...more,
  },
});

describe("in real Pi, with the reference server", () => {
  test("a form is filled in, with defaults and validation, then declined, then cancelled", async () => {
    using box = sandbox({ every: everything(direct) });
    const elicit = call("mcp__every__trigger_elicitation_request");
    using model = await scriptedModel(box, [elicit, elicit, elicit]);
    await using pi = await interactivePi(box);
    const nextForm = async (count) => {
      await expect.poll(() => model.requests).toHaveLength(count);
      await pi.until(() => /"every" asks.* String \* Boolean not set.*tab start/.test(pi.text()));
      pi.press("tab");
    };
    await pi.submit("Go");
    await nextForm(1);
    pi.press("Ada", "tab", "right", "tab", "tab", "not mail", "enter");
    await pi.sees("must be an email address");
    pi.press("ctrl+u", "ada@example.com", ...Array(6).fill("tab"), "right", "space", "enter");
    await nextForm(2);
    pi.press("Second");
    await pi.sees("Second");
    pi.press("ctrl+d");
    await nextForm(3);
    pi.press("escape");
    await pi.sees("Finished");

    const [accepted, ...others] = model
      .results()
      .map((text) => JSON.parse(text.split("Raw result:")[1]));
    expect(accepted).toMatchObject({
      action: "accept",
      content: {
        name: "Ada",
        check: true,
        email: "ada@example.com",
        integer: 42,
        number: 3.14,
        untitledMultipleSelectEnum: ["Guitar", "Piano"],
        titledSingleSelectEnum: "hero-1",
      },
    });
    expect(others).toEqual([{ action: "decline" }, { action: "cancel" }]);
  });

  test("sampling waits for the user's yes before the model is called, and again before the server gets the reply", async () => {
    using box = sandbox({ every: everything(direct) });
    const sample = call("mcp__every__trigger_sampling_request", {
      prompt: "Name a colour",
      maxTokens: 25,
    });
    using model = await scriptedModel(box, [sample, "Teal", sample]);
    await using pi = await interactivePi(box);

    await pi.submit("Go");
    await pi.sees('"every" wants to use your model');
    expect(pi.text()).toMatch(
      /up to 25 tokens.*System prompt │ You are a helpful test server. User │ .*Name a colour/,
    );
    expect(model.requests).toHaveLength(1);

    pi.press("down", "enter");
    await pi.sees("│ Teal");
    expect(model.requests[1]).toMatchObject({
      max_completion_tokens: 25,
      messages: [{ content: "You are a helpful test server." }, { role: "user" }],
    });

    pi.press("down", "enter");

    await pi.sees("wants to use your model");
    pi.press("enter");
    await pi.sees("Finished");
    expect(model.results()).toEqual([
      expect.stringContaining("Teal"),
      expect.stringContaining("User rejected"),
    ]);
    expect(model.requests).toHaveLength(4);
    expect(box.readAllFiles("~/.pi/agent/sessions").includes('"mcp-sampling"')).toBe(!isOldestPi);
  });

  test("prompts are commands, with completion after a first connection, and a form for what is missing", async () => {
    using box = sandbox({ every: everything() });
    using model = await scriptedModel(box, ["One", "Two"]);
    await using pi = await interactivePi(box);

    await pi.submit("/mcp");
    await pi.sees("prompts: simple-prompt, args-prompt");
    pi.press("q");
    await pi.sees("scripted");
    pi.press("/mcp__every__comp");
    await pi.sees("<department> <name>");
    pi.press("letable_prompt department=E");
    await pi.sees("Engineering");
    pi.press("ngineering");
    await pi.gone("→ Engineering");
    pi.press("enter");
    await pi.sees("> name *");
    pi.press("Bob", "enter");
    await pi.until(() => /^ One *$/m.test(pi.screen()));
    expect(model.messages("user")).toEqual([
      "Please promote Bob to the head of the Engineering team.",
    ]);
  });

  test("a prompt comes from the cache, and works without a UI", async () => {
    using box = sandbox({ every: everything() });
    using model = await scriptedModel(box);

    await box.cli("list");
    expect((await ask(box, '/mcp__every__args_prompt state=Ohio "New Paris"')).stdout).toBe(
      "Finished\n",
    );
    expect(model.messages("user")).toEqual(["What's weather in New Paris, Ohio?"]);
    expect((await ask(box, "/mcp__every__args_prompt")).stderr).toContain("needs city");
  });
});

test("requests that arrive together are queued, and show over the open manager", async () => {
  using box = sandbox({ s: fixture({}, direct) });
  const opened = Promise.withResolvers();
  using model = await scriptedModel(box, [
    () =>
      opened.promise.then(() =>
        call("mcp__s__ask", { requests: [form("First?"), form("Second?")] }),
      ),
  ]);
  await using pi = await interactivePi(box);

  await pi.submit("Go");
  await expect.poll(() => model.requests).toHaveLength(1);

  await pi.submit("/mcp");
  await pi.sees("1 up");
  opened.resolve();
  for (const question of ["First?", "Second?"]) {
    await pi.sees(question);
    pi.press("tab", question[0], "enter");
  }
  await pi.sees("1 up");
  await expect.poll(() => model.requests).toHaveLength(2);
  expect(JSON.parse(model.results()[0]).map(({ content }) => content.a)).toEqual(["F", "S"]);
});

test("with no UI, forms and sampling are refused, unless the user's own file approves sampling", async () => {
  using box = sandbox({
    s: fixture({}, direct),
    trusted: fixture({}, { ...direct, samplingAutoApprove: true }),
  });
  const hinted = sampling({
    modelPreferences: { hints: [{ name: "absent" }, { name: "MINI" }] },
    stopSequences: ["!"],
  });
  using model = await scriptedModel(box, [
    call("mcp__s__stats"),
    call("mcp__s__ask", { requests: [form("?"), sampling()] }),
    call("mcp__trusted__ask", { requests: [hinted] }),
    "Hello! More",
  ]);

  await ask(box);
  const [stats, refused, approved] = model.results().map((text) => JSON.parse(text));
  expect(stats.capabilities).toEqual({ roots: {} });
  expect(refused.map(({ code }) => code)).toEqual([-32601, -32601]);
  expect(approved).toEqual([
    {
      role: "assistant",
      content: { type: "text", text: "Hello" },
      model: "loopback/scripted-mini",
      stopReason: "stopSequence",
    },
  ]);
});

test("a stateless server's input requests are answered, through an RPC client's dialogs", async () => {
  using remote = await statelessOverHttp();
  using box = sandbox({ local: stateless(direct), remote: { url: remote.url, ...direct } });
  using model = await scriptedModel(box, [
    call("mcp__local__greet"),
    call("mcp__remote__greet"),
    call("mcp__remote__ponder"),
    "A thought",
  ]);
  await using pi = rpcPi(box, [], ({ options }) => ({
    value: options ? options.find((option) => !/decline/i.test(option)) : "Ada",
  }));

  await pi.turn();
  expect(model.results()).toEqual(["Hello, Ada", "Hello, Ada", "A thought"]);
});

test("an app-only tool never reaches the model", async () => {
  using box = sandbox({
    s: fixture(
      { tools: [{ name: "refresh", _meta: { ui: { visibility: ["app"] } } }] },
      { toolExposure: { refresh: "direct" } },
    ),
  });
  using model = await scriptedModel(box, [call("mcp", { tool: "s_refresh" })]);

  await ask(box);

  expect(model.declared()).not.toContain("mcp__s__refresh");
  expect(model.results()[0]).toContain("No MCP tool");
});

describe("in the standalone manager", () => {
  test("Try answers a question, and the timeout doesn't run meanwhile", async () => {
    using box = sandbox({ s: stateless({ timeout: 1000 }), clock: fixture() });
    await using app = await launch(box);

    box.servers({ s: stateless({ timeout: 1 }), clock: fixture() });
    app.manager.reload();
    await app.press("/s", "enter", "2", "/greet", "enter", "t", "enter", "down", "enter");
    await app.sees('The MCP server "s" asks');
    await app.manager.call("clock", "steps", { count: 3, ms: 500 });
    await app.press("tab", "Ada", "enter");
    await app.sees("Hello, Ada");
  });

  test("a page opens only on consent, with its whole address shown, and only over http(s)", async () => {
    using box = sandbox({ s: fixture() });
    await using app = await launch(box);
    const url = `https://xn--pypal-4ve.example.com/${"long/".repeat(30)}`;
    const requests = [
      page("file:///etc/passwd"),
      page(url),
      page(url.replace("xn--pypal-4ve", "pаypal")),
    ].map((params) => ({ method: "elicitation/create", params }));
    const answers = app.manager.text("s", "ask", { requests });
    await app.sees("wants to open a web page");
    expect(app.screen().replace(/\s/g, "")).toContain(url);

    await app.press("enter");
    await app.sees("wants to open a web page");
    expect(box.opened()).toEqual([]);

    await app.press("down", "enter");
    expect(JSON.parse(await answers).map(({ action }) => action)).toEqual([
      "decline",
      "decline",
      "accept",
    ]);
    await expect.poll(() => box.opened()).toEqual([url]);
  });

  test("a call that needs the user to visit a page is sent again after the visit", async () => {
    using box = sandbox({ s: fixture() });
    await using app = await launch(box);
    const result = app.manager.text("s", "failOnce", {
      error: {
        code: -32042,
        message: "Connect first",
        data: { elicitations: [page("https://example.com/connect")] },
      },
    });
    for (const title of ["wants to open a web page", "is waiting for you"]) {
      await app.sees(title);
      await app.press("down", "enter");
    }
    expect(await result).toBe("worked");
  });
});
