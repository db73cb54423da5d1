import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { isConnected, requireKnownClient } from "../../../src/clients/connect/client-file.ts";
import { parseClientConfig } from "../../../src/config/text/parse-client-config.ts";
import { parseSnippet } from "../../../src/features/add/paste/snippet.ts";
import { findImports } from "../../../src/features/import/importer.ts";
import { findPlaces } from "../../../src/shared/files/places.ts";
import { createClientSandbox } from "../../support/import.ts";
import { createTestManager } from "../../support/manager.ts";
import { CLI, sandbox } from "../../support/sandbox.ts";
import { connectStdioClient } from "../../support/serve.ts";
import { fixture } from "../../support/servers.ts";

const places = findPlaces("/project", { HOME: "/home/u" });
const CURSOR = "~/.cursor/mcp.json";
const CLAUDE_SETTINGS = "~/.claude/settings.json";
const VS_CODE_SETTINGS = "~/.config/Code/User/settings.json";

const ENTRY = '{"command": "db", "excludeTools": ["drop"], "excludeTools": []}';
const CONFIG = `{"mcpServers": {"db": ${ENTRY}}}`;
const DB = { db: { command: "db" } };

const denyTwice = (rule) => `{"permissions": {\n"deny": ["${rule}"],\n"deny": []}}`;
const toLink = (json) =>
  `cursor://cursor/mcp/install?name=db&config=${encodeURIComponent(btoa(json))}`;

describe("a snippet", () => {
  test.each([
    [ENTRY, "excludeTools"],
    [CONFIG, "mcpServers.db.excludeTools"],
    ['"db": {"command": "db", "enabled": false}, "db": {"command": "db"}', "db"],
    [
      '{"mcpServers": {"a": {"command": "a"}}, "mcpServers": {"b": {"command": "b"}}}',
      "mcpServers",
    ],
    [
      '{"command": "db", "toolExposure": {"comment": "hidden", "comment": "direct"}}',
      "toolExposure.comment",
    ],
    ['{"command": "db", "disabled": true, "disabl\\u0065d": false}', "disabled"],
    ['{"command": "db", "disabled" /* why */ : true, "disabled": false}', "disabled"],
    [
      '{"mcpServers": [{"name": "db", "command": "db", "tools": [], "tools": ["*"]}]}',
      "mcpServers.0.tools",
    ],
    [`claude mcp add-json db '${ENTRY}'`, "excludeTools"],
    [`code --add-mcp '${ENTRY}'`, "excludeTools"],
    [toLink(ENTRY), "excludeTools"],
    [`vscode:mcp/install?${encodeURIComponent(ENTRY)}`, "excludeTools"],
    [toLink('{"disabled": true, "config": {"command": "db", "disabled": false}}'), "disabled"],
    [`${toLink('{"command": "db"}')}&config=${btoa('{"disabled": true}')}`, "config"],
  ])("%s is refused", (text, key) => {
    expect(() => parseSnippet(text, places)).toThrow(`has "${key}" twice`);
  });

  test("is refused when only the order of its patterns differs", () => {
    const first = '{"dr*": "hidden", "*": "direct"}';
    const second = '{"*": "direct", "dr*": "hidden"}';
    const text = `{"command": "db", "toolExposure": ${first}, "toolExposure": ${second}}`;

    expect(() => parseSnippet(text, places)).toThrow('has "toolExposure" twice');
  });

  test("is refused with the line numbers of the whole paste", () => {
    const text =
      'Use\n```json\n{"command": "a"}\n{"command": "b",\n"enabled": false,\n"enabled": true}\n```';

    expect(() => parseSnippet(text, places)).toThrow('has "enabled" twice, on lines 5 and 6');
  });

  test.each([
    '{"command": "db", "enabled": false, "enabled": false}',
    '{"//": "one", "//": "two", "command": "db"}',
    '{"command": "db", "env": {"A": "1", "A": "2"}}',
  ])("%s loses no restriction, and is read", (text) => {
    expect(parseSnippet(text, places).flat()).toMatchObject([{ entry: { command: "db" } }]);
  });

  test("is not saved by add -", async () => {
    using box = sandbox();

    const { stderr } = await box.run(process.execPath, [CLI, "add", "-"], { input: CONFIG });

    expect(stderr).toContain('has "mcpServers.db.excludeTools" twice, on line 1');
    expect(box.exists(box.userFile)).toBe(false);
  });
});

describe("another client's file", () => {
  test.each([
    ["cursor", CURSOR],
    ["other.json", "other.json"],
  ])("is not imported from %s", (from, path) => {
    using box = createClientSandbox({ [path]: CONFIG });

    const { candidates, problems } = findImports(createTestManager(box), from);

    expect(candidates).toEqual([]);
    expect(problems).toMatchObject([{ summary: expect.stringContaining('excludeTools" twice') }]);
  });

  test("of settings makes the client's servers arrive off", () => {
    using box = createClientSandbox({
      "~/.claude.json": { mcpServers: DB },
      [CLAUDE_SETTINGS]: denyTwice("mcp__db__drop"),
    });

    const { candidates, problems } = findImports(createTestManager(box));

    expect(candidates).toMatchObject([{ entry: { enabled: false } }]);
    expect(problems[0].summary).toContain('has "permissions.deny" twice, on lines 2 and 3');
  });

  test("may repeat a setting that is not about servers", () => {
    using box = createClientSandbox({
      "~/.config/Code/User/mcp.json": { servers: DB },
      [VS_CODE_SETTINGS]: '{"editor.minimap.enabled": true, "editor.minimap.enabled": false}',
    });

    const { candidates, problems } = findImports(createTestManager(box));

    expect(problems).toEqual([]);
    expect(candidates[0].entry.enabled).toBeUndefined();
  });

  test("is checked even when it is large enough for the native parser", () => {
    const text = `{"history": "${"x".repeat(300_000)}", "mcpServers": {"db": ${ENTRY}}}`;

    expect(() => parseClientConfig(text, "big.json", false)).toThrow('excludeTools" twice');
  });

  test("still counts as connected, since the client starts our entry", () => {
    using box = createClientSandbox({ [CURSOR]: `{"mcpServers": {"mm": {}, "db": ${ENTRY}}}` });

    expect(isConnected(requireKnownClient("cursor"), createTestManager(box).places)).toBe(true);
  });

  test.each([
    ["claude-code", CLAUDE_SETTINGS, denyTwice("mcp__db__echo"), "twice"],
    ["cursor", CURSOR, CONFIG, "twice"],
    ["opencode", "opencode.json", '{"permission": {"db_echo": "deny"}, "permission": {}}', "twice"],
    // The project's own db replaces ours in Claude Code, whatever else its file repeats.
    [
      "claude-code",
      ".mcp.json",
      '{"mcpServers": {"db": {"command": "a"}, "db": {"command": "b"}}}',
      "db",
    ],
  ])("keeps serve --client %s from running a tool: %s", async (id, path, text, message) => {
    using box = createClientSandbox({ [path]: text }, { db: fixture({ calls: "calls" }) });
    await using client = await connectStdioClient(box, [
      CLI,
      "serve",
      "--client",
      id,
      "--no-mcp-json",
    ]);

    expect(await client.text("call_tool", { tool: "db__echo" })).toContain(message);
    expect(box.lines("~/calls")).toEqual([]);
  });

  test.each(["mcp__db__drop", "mcp__d*"])(
    "of Claude Code that denies %s holds db in .mcp.json",
    (rule) => {
      using box = createClientSandbox({
        ".mcp.json": { mcpServers: DB },
        [CLAUDE_SETTINGS]: denyTwice(rule),
      });

      expect(createTestManager(box).getServerState("db")).toBe("held");
    },
  );
});

describe("our own config", () => {
  test("holds a server whose repeated tool is named like a comment", () => {
    using box = sandbox();
    const rules = '{"comment_delete": "hidden", "comment_delete": "direct"}';
    box.write(box.userFile, `{"mcpServers": {"db": {"command": "db", "toolExposure": ${rules}}}}`);

    expect(createTestManager(box).getServerState("db")).toBe("held");
  });

  test("keeps a held server from being freed by a move", async () => {
    using box = createClientSandbox({});
    box.write(box.userFile, CONFIG);

    await box.cli("move", "db", "project");

    expect(createTestManager(box).getServerState("db")).toBe("held");
  });
});

test("a restriction that is written twice is refused at any depth, and in any layout", () => {
  const restrictingKey = fc.constantFrom(
    ...["enabled", "disabled", "exposure", "toolExposure", "includeTools", "excludeTools"],
    ...["approveTools", "disabled_tools", "deny", "permission", "mcpServers", "disabledMcpServers"],
  );
  const awkwardText = fc.string({ unit: fc.constantFrom(...'ab\\":{}[],/* \n') });
  const value = fc.oneof(fc.boolean(), awkwardText, fc.array(awkwardText));
  const gap = fc.constantFrom("", " ", "\n", "\r\n", '/* "a": */', '// "\n');

  const input = fc.record({
    key: restrictingKey,
    first: value,
    last: value,
    parents: fc.array(fc.oneof(awkwardText, fc.constant(0)), { maxLength: 3 }),
    between: fc.dictionary(awkwardText, value, { maxKeys: 3 }),
    gap,
  });

  fc.assert(
    fc.property(input, ({ key, first, last, parents, between, gap }) => {
      const printMember = ([name, item]) =>
        `${JSON.stringify(name)}${gap}:${gap}${JSON.stringify(item)}`;
      const members = [[key, first], ...Object.entries(between), [key, last]].map(printMember);
      const nested = parents.reduceRight(
        (inner, parent) => (parent === 0 ? `[${inner}]` : `{${JSON.stringify(parent)}: ${inner}}`),
        `{${members.join(`,${gap}`)}${gap}}`,
      );
      const parse = () => parseClientConfig(`{"top": ${nested}}`, "file.json", false);

      if (JSON.stringify(first) === JSON.stringify(last)) expect(parse).not.toThrow();
      else expect(parse).toThrow(new RegExp(`${key}" twice, on lines? \\d`));
    }),
    { seed: 26, numRuns: 2000 },
  );
});
