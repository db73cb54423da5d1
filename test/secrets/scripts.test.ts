import { spawnSync } from "node:child_process";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { extractSecrets, hasUnextractableSecret } from "../../src/changes/extract-secrets.ts";
import { editTargets } from "../../src/config/sources.ts";
import { findPlaces } from "../../src/shared/files/places.ts";
import { joinCommandLine } from "../../src/shared/shell-quote.ts";
import { CANARY, findFilesContaining, readServerVariable } from "../support/canary.ts";
import { CLI, sandbox } from "../support/sandbox.ts";
import { fixture } from "../support/servers.ts";

const { user } = editTargets(findPlaces("/project", { HOME: "/home/user" }));

const shellEntry = (script) => ({ command: "sh", args: ["-c", script] });
const extract = (entry, secrets = []) => extractSecrets({ name: "s", entry, secrets }, user);

/** Runs a script in which `show` prints $TOKEN and each of its arguments. */
function runScript(script, keys = {}) {
  const show = 'show() { printf "<%s>" "$TOKEN" "$@"; }';
  const env = { PATH: process.env.PATH, ...keys };
  const { stdout, status } = spawnSync("sh", ["-c", `${show}\n${script}`], { env });

  return { stdout: String(stdout), status };
}

test.each([
  [`TOKEN=${CANARY} show`, 'TOKEN="${S_TOKEN}" show'],
  [`export TOKEN="a ${CANARY}"; show`, 'export TOKEN="${S_TOKEN}"; show'],
  [`TOKEN='$a * \`${CANARY}' show`, 'TOKEN="${S_TOKEN}" show'],
  [`show --api-key ${CANARY} "$HOME"`, 'show --api-key "${S_API_KEY}" "$HOME"'],
  [`show "Authorization: Bearer ${CANARY}"`, 'show "Authorization: Bearer ${S_TOKEN}"'],
  [`show 'Authorization: Bearer ${CANARY}'`, `show 'Authorization: Bearer '"\${S_TOKEN}"`],
  [`show '{"token":"${CANARY}"}'`, `show '{"token":"'"\${S_TOKEN}"'"}'`],
  [`show db://ada:${CANARY}@db/main`, 'show db://ada:"${S_PASSWORD}"@db/main'],
  [`# it's here\nshow $(echo a) -p${CANARY}`, `# it's here\nshow $(echo a) -p"\${S_PASSWORD}"`],
  [`S_TOKEN=1; TOKEN=${CANARY} show`, 'S_TOKEN=1; TOKEN="${S_TOKEN_2}" show'],
  ["show a1b2c3d4e5f6g7h8i9", 'show "${S_KEY}"'],
])("the secret in %j is stored, and the script does the same", (script, expected) => {
  const { entry, keys } = extract(shellEntry(script));

  expect(entry.args[1]).toBe(expected);
  expect(runScript(entry.args[1], keys)).toEqual(runScript(script));
  expect(hasUnextractableSecret(entry)).toBe(false);
});

test("a value that was typed as a secret is stored, whatever it looks like", () => {
  const { entry, keys } = extract(shellEntry(`show ${CANARY} ${CANARY}`), [CANARY]);

  expect(entry.args[1]).toBe('show "${S_KEY}" "${S_KEY}"');
  expect(keys).toEqual({ S_KEY: CANARY });
});

test.each([["bash -euo pipefail -c"], ["/usr/bin/env A=1 bash -lc"], ["sh -c --"]])(
  "the script of %s gets its secret from the store",
  (line) => {
    const [command, ...options] = line.split(" ");

    const { keys } = extract({ command, args: [...options, `TOKEN=${CANARY} server`] });

    expect(keys).toEqual({ S_TOKEN: CANARY });
  },
);

test.each([
  ["sh -c", `cat <<'END'\nTOKEN=${CANARY}\nEND`],
  ["sh -c", `show "$(show 'TOKEN=${CANARY}')"`],
  ["sh -c", `TOKEN=${CANARY}"more" show`],
  ["sh -c", `TOKEN=${CANARY}$a show`],
  ["sh -c", `show # TOKEN=${CANARY}`],
  ["sh -c server sh", `--token=${CANARY}`],
  ["sh start.sh -c", `TOKEN=${CANARY} server`],
  ["fish -c", `TOKEN=${CANARY} server`],
  ["env -i sh -c", `TOKEN=${CANARY} server`],
  ["docker run image sh -c", `TOKEN=${CANARY} server`],
  ["ssh box", "server a1b2c3d4e5f6g7h8i9"],
])("the secret stays, and is reported, in %s %j", (line, script) => {
  const [command, ...words] = line.split(" ");
  const entry = { command, args: [...words, script] };

  expect(extract(entry)).toEqual({ entry, keys: {} });
  expect(hasUnextractableSecret(entry)).toBe(true);
});

test("whatever a script holds, it does the same once its secrets are stored", () => {
  const syntax = [" ", " ", "'", '"', "\\", "$", "${a:-", "}", "$(show ", ")", "#", "\nshow "];
  const secrets = [" --token ", " TOKEN=", "Bearer ", "db://u:", "@h", "pw-1234", "pw-1234"];
  const pieces = fc.array(fc.constantFrom(...syntax, ...secrets), { maxLength: 5 });

  fc.assert(
    fc.property(pieces, pieces, (before, after) => {
      const script = `show ${before.join("")} --token=pw-1234${after.join("")}`;
      const { entry, keys } = extract(shellEntry(script));

      // `$$` is the shell's process id, which differs from run to run.
      fc.pre(entry.args[1] !== script && !script.includes("$$"));

      expect(runScript(entry.args[1], keys)).toEqual(runScript(script));
    }),
    { seed: 25, numRuns: Number(process.env.TEST_RUNS ?? 200) },
  );
});

describe("with no terminal", () => {
  const { command, args } = fixture();
  const script = `API_KEY=${CANARY} exec ${joinCommandLine([command, ...args])}`;
  const servers = { s: shellEntry(script) };
  const unstorable = { command: "node", args: ["-e", `token='${CANARY}'; start()`] };

  const WAYS = {
    add: (box) => box.cli("add", "-l", "s", "--", "sh", "-c", script),
    paste: (box) =>
      box.run(process.execPath, [CLI, "add", "-l", "-"], { input: JSON.stringify(servers) }),
    async import(box) {
      box.write("~/.cursor/mcp.json", { mcpServers: servers });
      await box.cli("import", "--yes", "-l");
      box.write("~/.cursor/mcp.json", {});
    },
    async move(box) {
      box.servers(servers);
      await box.cli("move", "s", "project");
    },
    async "secret move"(box) {
      box.servers(servers);
      await box.cli("secret", "move");
    },
  };

  test.each(Object.keys(WAYS))("%s stores the token of a script", async (way) => {
    using box = sandbox({});
    await box.cli("trust");

    await WAYS[way](box);

    expect(await readServerVariable(box, "s", "API_KEY")).toBe(CANARY);
    expect(findFilesContaining(box)).toContain("secrets.json");
    expect(findFilesContaining(box)).not.toContain("mcp.json");
  });

  test("add refuses to write a secret that it can't store into the project's file", async () => {
    using box = sandbox({});
    await box.cli("trust");

    const { code, stderr } = await box.cli("add", "-l", "s", "--", "node", ...unstorable.args);

    expect(code).toBe(1);
    expect(stderr).toContain("s holds a secret that can't be stored for you");
    expect(findFilesContaining(box)).toEqual([]);
  });

  test("import refuses such a secret too, even when the server is named", async () => {
    using box = sandbox({});
    box.write("~/.cursor/mcp.json", { mcpServers: { s: unstorable } });
    await box.cli("trust");

    const { code, stderr } = await box.cli("import", "s", "--yes", "-l");

    expect(code).toBe(1);
    expect(stderr).toContain("s holds a secret that can't be stored for you");
    expect(box.exists(".pi/mcp.json")).toBe(false);
  });
});
