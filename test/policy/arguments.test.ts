// What an argument rule makes of a call.
import { mkdirSync, symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { createWriteTool } from "../support/access.ts";
import {
  allow,
  askWhen,
  decideIn,
  files,
  judge,
  refuse,
  refuseUnless,
  taking,
} from "../support/argument-rules.ts";
import { createTestManager } from "../support/manager.ts";
import { sandbox } from "../support/sandbox.ts";

const ASKS = { approveTools: true };
const UNDER_OUT = { path: { under: "~/out" } };

const withRules = (rules, fields = {}) => sandbox({ files: files(rules, fields) });

describe("under", () => {
  /** What an allow rule and a refusing rule for `~/out` make of a path. A value in doubt passes neither. */
  function classify(box, path) {
    box.servers({ files: files([allow("write", UNDER_OUT)], ASKS) });
    const isAllowed = judge(box, "write", { path }) === "allow";

    box.servers({ files: files([refuse("write", UNDER_OUT)]) });
    const isRefused = judge(box, "write", { path }) === "refuse";

    if (isAllowed) return isRefused ? "inside" : "allowed, but not refused";

    return isRefused ? "in doubt" : "outside";
  }

  function createFolders() {
    const box = sandbox();
    const link = (name, target) => symlinkSync(box.path(target), box.path(name));

    mkdirSync(box.path("~/out/deep/er"), { recursive: true });
    mkdirSync(box.path("~/src/lib"), { recursive: true });
    link("~/out/to-src", "~/src");
    link("~/out/to-lib", "~/src/lib");
    link("~/out/to-nothing", "~/src/new.txt");
    link("~/out/to-deep", "~/out/deep/er");
    link("~/out/circle", "~/out/circle");
    link("~/src/to-out", "~/out");

    return box;
  }

  test.each([
    ["out", "inside"],
    ["out/a.txt", "inside"],
    ["out//new/./folder/a.txt", "inside"],
    ["src/../out/a.txt", "inside"],
    ["out/to-deep/a.txt", "inside"],
    ["src/to-out/a.txt", "inside"],
    ["outside/a.txt", "outside"],
    ["src/a.txt", "outside"],
    ["out/../src/a.txt", "outside"],
    ["out/to-src/a.txt", "in doubt"],
    ["out/to-nothing", "in doubt"],
    ["out/circle/a.txt", "in doubt"],
    // These leave the folder only if links are followed before `..`, and only if after.
    ["out/to-lib/../a.txt", "in doubt"],
    ["out/to-deep/../../a.txt", "in doubt"],
  ])("%s in the home folder is %s", (path, expected) => {
    using box = createFolders();

    expect(classify(box, `${box.home}/${path}`)).toBe(expected);
  });

  test.each(["out/a.txt", "./a.txt", "~/out/a.txt", "", 7, null, { path: "/" }, "/a\0b"])(
    "%j gets the stricter outcome",
    (path) => {
      using box = sandbox();

      expect(classify(box, path)).toBe("in doubt");
    },
  );

  test("a folder that is itself a link covers its target", () => {
    using box = withRules([allow("write", UNDER_OUT)], ASKS);
    mkdirSync(box.path("~/real"));
    symlinkSync(box.path("~/real"), box.path("~/out"));

    expect(judge(box, "write", { path: box.path("~/real/a") })).toBe("allow");
    expect(judge(box, "write", { path: box.path("~/out/a") })).toBe("allow");
  });

  test("a link that a clone brings doesn't widen a folder of the project", () => {
    using box = withRules([allow("write", { path: { under: "${workspaceFolder}/out" } })], ASKS);
    expect(judge(box, "write", { path: box.path("out/.bashrc") })).toBe("allow");

    symlinkSync(box.home, box.path("out"));

    expect(judge(box, "write", { path: box.path("out/.bashrc") })).toBe("ask");
    expect(judge(box, "write", { path: box.path("~/.bashrc") })).toBe("ask");
  });

  test("a remote server's paths are not looked up on this machine", () => {
    using box = createFolders();
    const argumentRules = [allow("write", UNDER_OUT)];
    box.servers({ files: { url: "https://files.example/mcp", ...ASKS, argumentRules } });

    expect(judge(box, "write", { path: box.path("~/src/to-out/a") })).toBe("ask");
    expect(judge(box, "write", { path: box.path("~/out/a") })).toBe("allow");
  });
});

describe("glob", () => {
  test.each([
    ["/app/.env", "refuse"],
    ["/app/.config/.env.local", "refuse"],
    [".env", "refuse"],
    ["~/app/.env", "refuse"],
    ["/app/.env/", "refuse"],
    ["/app/.env/x/..", "refuse"],
    ["/app/a\nb/.env", "refuse"],
    ["file:///app/%2Eenv", "refuse"],
    ["/app/env", "allow"],
    ["notes.txt", "allow"],
  ])("**/.env* on %j: %s", (path, expected) => {
    using box = withRules([refuse("*", { path: { glob: "**/.env*" } })]);

    expect(judge(box, "write", { path })).toBe(expected);
  });

  test("a link to a refused file is refused", () => {
    using box = withRules([refuse("*", { path: { glob: "**/.env*" } })]);
    symlinkSync(box.path(".env"), box.path("settings"));

    expect(judge(box, "write", { path: box.path("settings") })).toBe("refuse");
  });

  test("`..` doesn't lead out of an allowed pattern", () => {
    using box = withRules([allow("write", { path: { glob: "~/out/**/*.{md,txt}" } })], ASKS);

    expect(judge(box, "write", { path: `${box.home}/out/a/b.md` })).toBe("allow");
    expect(judge(box, "write", { path: `${box.home}/out/../b.md` })).toBe("ask");
    expect(judge(box, "write", { path: `${box.home}/out/b.ts` })).toBe("ask");
  });

  test("a pattern with no folder refuses a file of that name anywhere", () => {
    using box = withRules([refuse("write", { path: { glob: "*.key" } })]);

    expect(judge(box, "write", { path: "/etc/ssl/a.key" })).toBe("refuse");
  });
});

test.each([
  ["http://localhost:3000/a?b", "allow"],
  ["http://LOCALHOST", "allow"],
  ["https://docs.example.com/", "allow"],
  ["https://example.com/", "refuse"],
  ["https://docs.example.com:8443/", "refuse"],
  ["https://localhost:3000", "refuse"],
  ["http://localhost.evil.example", "refuse"],
  ["http://localhost:3000@evil.example", "refuse"],
  ["http://localhost\\@evil.example", "refuse"],
  ["localhost:3000", "refuse"],
  ["file:///etc/passwd", "refuse"],
  [undefined, "refuse"],
])("refuse unless the origin is localhost or a subdomain, on %j: %s", (url, expected) => {
  const origin = ["http://localhost:*", "https://*.example.com"];
  using box = withRules([refuseUnless("open", { url: { origin } })]);

  expect(judge(box, "open", { url })).toBe(expected);
});

describe("is", () => {
  test.each([
    [{ branch: "main", force: true }, "refuse"],
    [{ branch: "release", force: true }, "refuse"],
    [{ force: true }, "refuse"],
    [{ branch: "main", force: "true" }, "refuse"],
    [{ branch: "topic", force: true }, "allow"],
    [{ branch: "main", force: false }, "allow"],
    [{ branch: "main" }, "allow"],
  ])("a forced push to main, which is the default, or to release: %j gets %s", (args, expected) => {
    using box = withRules([
      refuse("push", { branch: { is: ["main", "release"] }, force: { is: true } }),
    ]);

    expect(judge(box, "push", args)).toBe(expected);
  });

  test.each([
    [{ options: { remote: "origin" } }, "ask"],
    [{ options: "origin" }, "ask"],
    [{ Options: { REMOTE: "origin" } }, "ask"],
    [{ options: { remote: "fork" } }, "allow"],
    [{}, "allow"],
  ])("a dotted name on %j: %s", (args, expected) => {
    using box = withRules([askWhen("push", { "options.remote": { is: "origin" } })]);

    expect(judge(box, "push", args)).toBe(expected);
  });
});

test.each([
  [["/in/a", "/in/b"], "allow", "allow", "refuse"],
  [["/in/a", "/out/b"], "ask", "refuse", "refuse"],
  [["/out/a"], "ask", "refuse", "allow"],
  [[], "ask", "refuse", "allow"],
])("the list %j: %s by an allow rule, %s by an unless, %s by a when", (paths, ...expected) => {
  const tests = { paths: { under: "/in" } };
  using allowing = withRules([allow("read_many", tests)], ASKS);
  using unless = withRules([refuseUnless("read_many", tests)]);
  using when = withRules([refuse("read_many", tests)]);

  expect(judge(allowing, "read_many", { paths })).toBe(expected[0]);
  expect(judge(unless, "read_many", { paths })).toBe(expected[1]);
  expect(judge(when, "read_many", { paths })).toBe(expected[2]);
});

describe("a parameter that the tool lacks", () => {
  const renamed = [createWriteTool("write", taking({ file: { type: "string" } }))];

  test("a pattern skips the tool", () => {
    using box = withRules([refuseUnless("*", { url: { origin: "http://localhost:*" } })]);

    expect(judge(box, "write", { path: "/a" })).toBe("allow");
    expect(judge(box, "open", { url: "https://a.example" })).toBe("refuse");
  });

  test("a rule that names the tool refuses every call", () => {
    using box = withRules([refuse("write", UNDER_OUT)]);

    expect(decideIn(box, "write", { file: "/a" }, renamed)).toMatchObject({
      access: "refuse",
      because: { doubt: { kind: "no-parameter", parameter: "path" } },
    });
  });

  test("an allow rule allows nothing", () => {
    using box = withRules([allow("write", UNDER_OUT)], ASKS);

    expect(judge(box, "write", { path: box.path("~/out/a"), file: "/a" }, renamed)).toBe("ask");
  });
});

describe("an allow rule", () => {
  const allowOut = allow("write", UNDER_OUT);
  const judgeWrite = (box) => judge(box, "write", { path: box.path("~/out/a") });

  test.each([
    ["ask", [allowOut, askWhen("*", UNDER_OUT)]],
    ["ask", [askWhen("*", UNDER_OUT), allowOut]],
    ["refuse", [allowOut, askWhen("*", UNDER_OUT), refuse("wri*", UNDER_OUT)]],
  ])("loses to a rule that says %s, in any order", (expected, rules) => {
    using box = withRules(rules, ASKS);

    expect(judgeWrite(box)).toBe(expected);
  });

  test("doesn't open a hidden tool", () => {
    using box = withRules([allowOut], { ...ASKS, excludeTools: ["write"] });

    expect(judgeWrite(box)).toBe("refuse");
  });

  test("is an exception to the setting in its own file", () => {
    using box = sandbox({ files: files([allowOut]) }, { settings: ASKS });

    expect(judgeWrite(box)).toBe("allow");
  });

  test("of the user's is none to a project's question", () => {
    using box = withRules([allowOut], ASKS);
    box.write(".pi/mcp.json", { mcpServers: { files: ASKS } });

    expect(judgeWrite(box)).toBe("ask");
  });

  test.each([true, false])(
    "of a project is none to the user's question (trusted: %s)",
    (isTrusted) => {
      using box = withRules(undefined, ASKS);
      box.trust(isTrusted);
      box.write(".pi/mcp.json", { mcpServers: { files: { ...ASKS, argumentRules: [allowOut] } } });

      expect(judgeWrite(box)).toBe("ask");
    },
  );
});

describe("a project's rules", () => {
  test("have their relative folders in the project, also from a subfolder", () => {
    using box = withRules(undefined);
    const argumentRules = [refuse("write", { path: { under: "./secrets" } })];
    box.write(".pi/mcp.json", { mcpServers: { files: { argumentRules } } });
    box.write(".git/HEAD", "");
    box.write("src/a.ts", "");
    const below = { ...box, cwd: box.path("src") };

    expect(judge(box, "write", { path: box.path("secrets/a") })).toBe("refuse");
    expect(judge(below, "write", { path: box.path("secrets/a") })).toBe("refuse");
    expect(judge(below, "write", { path: box.path("src/secrets/a") })).toBe("allow");
  });

  test("don't end the user's, by an override or by a server of the same name", () => {
    using box = withRules([refuse("write", UNDER_OUT)]);
    box.trust();

    for (const entry of [{ argumentRules: [] }, files([])]) {
      box.write(".pi/mcp.json", { mcpServers: { files: entry } });

      expect(judge(box, "write", { path: box.path("~/out/a") })).toBe("refuse");
    }
  });
});

test.each([
  [refuse("write", { path: { under: "./out" } }), '"${workspaceFolder}/out"'],
  [refuse("write", { path: { under: "$HOME/out" } }), "has no other variable"],
  [refuse("write", { path: { under: "/out/*" } }), 'Use "glob"'],
  [refuse("write", { path: { inside: "/out" } }), 'has "inside"'],
  [refuse("write", { path: "/out" }), "must be a test"],
  [refuse("write", { path: { glob: [] } }), "must be text"],
  [refuse("write", { path: { glob: "!*.md" } }), '"unless"'],
  [refuse("open", { url: { origin: "localhost" } }), "a scheme and a host"],
  [{ tool: "write", access: "refuse" }, 'must have "when" or "unless"'],
  [{ tool: "write", if: UNDER_OUT, access: "refuse" }, 'has "if"'],
  [{ tool: "write", when: UNDER_OUT, access: "never" }, "argumentRules.0.access"],
])("%j makes its server invalid", (rule, advice) => {
  using box = withRules([rule]);
  const manager = createTestManager(box);

  expect(manager.getServerState("files")).toBe("invalid");
  expect(manager.getServerProblem("files")).toContain(advice);
});

test("a misspelled field name makes its server invalid", () => {
  using box = withRules(undefined, { argumentRule: [refuse("write", UNDER_OUT)] });

  expect(createTestManager(box).getServerProblem("files")).toContain('"argumentRules"');
});
