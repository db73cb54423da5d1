import { limitMcpContent } from "@earendil-works/pi-mcp";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { computeNextStatus } from "../../src/config/state.ts";
import { createStatusJudge } from "../../src/policy/exposure.ts";
import { readDraftPolicy, withDirectDefaults } from "../../src/policy/read.ts";
import { filterNamedTools, mayOverlap } from "../../src/policy/spelling.ts";
import { truncateMiddle } from "../../src/runtime/tools/results.ts";
import { maskJson, maskText } from "../../src/secrets/mask.ts";
import { Redactor } from "../../src/secrets/redactor.ts";
import { findMatchingItems } from "../../src/shared/find.ts";
import { createFormFields, validateField, valuesToJson } from "../../src/shared/form.ts";
import { guessEffect } from "../../src/shared/guess-effect.ts";
import { clip, measureWidth, wrap } from "../../src/shared/layout.ts";
import { ToolNames } from "../../src/shared/naming.ts";
import { matchesPattern } from "../../src/shared/patterns.ts";
import { toPlainText, toPrintable } from "../../src/shared/text.ts";

const stringFrom = (characters, more = {}) =>
  fc.string({ unit: fc.constantFrom(...characters), ...more });

describe("exposure", () => {
  test.each([
    [{}, "codemode"],
    [{ exposure: "hidden", toolExposure: { "get_*": "deferred", "*": "direct" } }, "deferred"],
    [{ toolExposure: { "*": "hidden", get_it: "direct" } }, "direct"],
    [{ directTools: ["get_it"] }, "direct"],
    [{ directTools: true, exposure: "deferred" }, "deferred"],
    [{ exposure: "deferred", forcedDirect: "other, s/get_it" }, "direct"],
    [{ exposure: "direct", forcedDirect: "__none__" }, "codemode"],
    [{ toolExposure: { get_it: "hidden" }, forcedDirect: "s" }, "hidden"],
    [{ toolExposure: { get_it: "direct" }, excludeTools: ["s_get-it"] }, "hidden"],
    [{ exposure: "direct", includeTools: ["other"] }, "hidden"],
  ])("%j is %s", ({ forcedDirect, ...entry }, exposure) => {
    const policy = withDirectDefaults(readDraftPolicy(entry), "s", {}, forcedDirect);
    const judge = createStatusJudge(policy, { name: "s", tools: [] });

    expect(judge({ name: "get_it", declarable: true }).exposure).toBe(exposure);
  });

  test.each([
    ["get_env", ["get-env"]],
    ["my-files/get-env", ["get-env"]],
    [" Get_Ｅnv ", ["get-env"]],
    ["get/*", []],
    ["my_files_get_env", ["get-env"]],
    ["mcp__my_files__get_*", ["get-env"]],
    ["mcp__*__read_file", ["read.file"]],
    ["mcp__my_files__get_env_20d3ba6c", []],
    [new ToolNames().assign("my-files", ["get-env", "get_env"])[0], ["get-env"]],
    ["*file*", ["read.file"]],
    ["m*", []],
    ["删除", ["删除"]],
  ])("the rule %s names %j", (rule, named) => {
    expect(filterNamedTools("my-files", rule, ["get-env", "read.file", "删除", "查询"])).toEqual(
      named,
    );
  });

  test("two rules that match one tool are known to overlap", () => {
    const rule = fc
      .tuple(
        fc.constantFrom("", "", "s_", "mcp__s__", "*__"),
        stringFrom("as-_*", { maxLength: 4 }),
      )
      .map((parts) => parts.join(""));
    fc.assert(
      fc.property(rule, rule, stringFrom("as-_", { minLength: 1, maxLength: 4 }), (a, b, tool) => {
        const bothMatch = [a, b].every((each) => filterNamedTools("s", each, [tool]).length > 0);
        return !bothMatch || mayOverlap("s", a, b);
      }),
      { numRuns: 20_000 },
    );
  });

  test.each([
    ["listIssues", "read-only"],
    ["slack_get_thread", "read-only"],
    ["get_or_create_branch", "writes"],
    ["search_and_delete", "destructive"],
    ["getaway", "unlabelled"],
  ])("%s is guessed to be %s", (name, effect) => {
    expect(guessEffect(name)).toBe(effect);
  });

  test("a pattern matches as its regular expression would", () => {
    fc.assert(
      fc.property(
        stringFrom("ab*", { maxLength: 7 }),
        stringFrom("ab"),
        (pattern, name) =>
          matchesPattern(pattern, name) ===
          new RegExp(`^${pattern.replaceAll("*", ".*")}$`).test(name),
      ),
      { numRuns: 3000 },
    );
  });
});

test("patterns, searches and masks finish quickly on input that makes a regular expression backtrack", () => {
  const long = "a".repeat(200_000);
  expect(matchesPattern(`${"*a".repeat(200)}*b*`, long)).toBe(false);
  expect(
    findMatchingItems([long], `${"a".repeat(5000)}`.replace(/^a{150}/, "$&b"), (name) => name),
  ).toEqual([]);
  expect(
    validateField({ kind: "text", bounds: { pattern: "^(a+)+b$" } }, "a".repeat(60)),
  ).toBeUndefined();
  for (const unit of ["a", "://", "key=", 'key="', "-", "<a", "YOUR_", "\x1b]", "\x1b[1;", "A_"])
    expect(maskText(toPrintable(unit.repeat(40_000)))).toBeTypeOf("string");
});

test("tool names are valid, unique and stable", () => {
  const tools = fc.uniqueArray(
    fc.oneof(
      stringFrom("ab._-é", { minLength: 1, maxLength: 3 }),
      stringFrom("ab", { minLength: 60, maxLength: 80 }),
    ),
  );
  fc.assert(
    fc.property(tools, tools, (first, second) => {
      const names = new ToolNames();
      const given = [
        ...names.assign("a", first),
        ...names.assign("a_", second),
        ...names.assign("a__a", second),
      ];
      expect(new Set(given).size).toBe(given.length);
      for (const name of given) expect(name).toMatch(/^mcp__\w{1,59}$/);
      expect(names.assign("a", first.toReversed()).reverse()).toEqual(given.slice(0, first.length));
    }),
  );
});

test("an event from an old attempt is ignored, as is any event for a disabled server", () => {
  const at = (attempt, kind) => ({ attempt, state: { kind } });
  expect(computeNextStatus(at(2, "connecting"), at(2, "connected"))).toEqual(at(2, "connected"));
  expect(computeNextStatus(at(2, "connecting"), at(1, "failed"))).toEqual(at(2, "connecting"));
  expect(computeNextStatus(at(2, "failed"), at(2, "connected"))).toEqual(at(2, "failed"));
  expect(computeNextStatus(at(2, "disabled"), at(3, "connecting"))).toEqual(at(2, "disabled"));
});

test("a form keeps the digits of a long integer", () => {
  const fields = createFormFields({
    properties: { id: { type: "integer" }, ids: { type: "array" } },
  });
  const values = { id: "9007199254740993", ids: "[9007199254740995]" };
  expect(validateField(fields[0], values.id)).toBeUndefined();
  expect(JSON.stringify(valuesToJson(fields, values))).toBe(
    '{"id":9007199254740993,"ids":[9007199254740995]}',
  );
});

describe("masking", () => {
  const secret = stringFrom("abcXYZ019-_.+/", { minLength: 6 }).map((text) => `Q${text}7`);

  test("no secret survives in any place where configs keep one", () => {
    fc.assert(
      fc.property(secret, (value) => {
        const args = [
          "--api-key",
          value,
          `--token=${value}`,
          `{"dbPassword":"${value}"}`,
          `Authorization: Bearer ${value}`,
          `pg://u:${encodeURIComponent(value)}@h`,
        ];
        const entry = {
          args,
          env: { GH_TOKEN: value, DB_PASS: `\${X:-${value}}` },
          headers: { Any: value },
          url: `https://h/?a=1&access_token=${value}`,
          oauth: { clientSecret: value },
        };
        expect(JSON.stringify(maskJson(entry))).not.toMatch(/Q.*7/);
      }),
    );
  });

  test("a known value is removed from any text, also when escaped", () => {
    fc.assert(
      fc.property(
        stringFrom('ab"\\ &é$(', { minLength: 4 }).map((text) => `Q${text}`),
        stringFrom("xy "),
        (value, around) => {
          const redactor = new Redactor();
          redactor.add(value);
          expect(
            redactor.redactKnownValues(
              [value, encodeURIComponent(value), JSON.stringify(value)].join(around),
            ),
          ).not.toContain("Q");
        },
      ),
    );
  });

  test("secrets under names such as ACCESSKEY, in webhooks, cookies and passwords with a slash are masked", () => {
    const entry = {
      args: [
        "Cookie: a=FAKE; b=FAKE",
        "DB_PASSWORD=FAKE&FAKE, FAKE",
        "Authorization: token FAKE",
        "API_KEYS=FAKE",
      ],
      env: {
        ACCESSKEY: "FAKE",
        CHAT_WEBHOOK_URL: "https://example.com/FAKE",
        CACHE: "redis://:FAKE/FAKE@host/0",
      },
    };
    expect(JSON.stringify(maskJson(entry))).not.toContain("FAKE");
    const open = ["http://host:8080/@scope/name", "http://host:${PORT}/mcp?user=me@example.com"];
    expect(maskJson(open)).toEqual(open);
  });

  test("what isn't secret stays readable", () => {
    const entry = {
      args: [
        "-y",
        "@modelcontextprotocol/server-filesystem@2026.8.31",
        "--key-file",
        "/etc/k.pem",
        "--port",
        "8080",
      ],
      env: {
        MAX_TOKENS: "4096",
        API_KEY: "${API_KEY}",
        TOKEN: "YOUR_TOKEN",
        SECRET: "!pass show it",
      },
      headers: { Authorization: "Bearer ${T}", Accept: "text/plain" },
      description: "KeyError: 'port'. Missing token: set GITHUB_TOKEN first",
    };
    expect(maskJson(entry)).toEqual(entry);
  });
});

test("wrapping and clipping fit the width, and wrapping loses nothing", () => {
  const text = fc
    .array(fc.constantFrom("a", "word", " ", "\n", "日本", "👩‍👩‍👧", "é", "Runs  "))
    .map((parts) => parts.join(""));
  fc.assert(
    fc.property(text, fc.integer({ min: 4, max: 30 }), (line, width) => {
      const rows = wrap(line, width).map(toPlainText);
      expect(
        Math.max(...[...rows, toPlainText(clip(line, width))].map(measureWidth)),
      ).toBeLessThanOrEqual(width);
      expect(rows.join("").replace(/\s/g, "")).toBe(line.replace(/\s/g, ""));
    }),
  );
});

test("long results are truncated exactly as Pi does it", async () => {
  await fc.assert(
    fc.asyncProperty(stringFrom(["a", "é", "日", "😀", "\n"], { minLength: 1 }), async (unit) => {
      const text = unit.repeat(Math.ceil(21_000 / unit.length));
      expect(truncateMiddle(Buffer.from(text), 20_480)).toBe(
        (await limitMcpContent([{ type: "text", text }])).content[0].text,
      );
    }),
    { numRuns: 60 },
  );
});
