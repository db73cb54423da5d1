// `pin`, `outdated` and `update` with the real uv, pnpm and Bun, against indexes on loopback.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { readServerVariable } from "../support/canary.ts";
import { npmRegistry, startHttpServer } from "../support/registry.ts";
import { sandbox } from "../support/sandbox.ts";
import { fixture } from "../support/servers.ts";

const readArgs = (box) => box.json().mcpServers.notes.args;

/** A wheel whose program becomes the fixture server, with one tool that is named after the version. */
function buildWheel(box, version) {
  const { command, args } = fixture({ tools: [`tool_${version}`] });
  const info = `notes-${version}.dist-info`;
  const files = {
    "notes.py": `import os\ndef main(): os.execv(${JSON.stringify(command)}, ${JSON.stringify([command, ...args])})\n`,
    [`${info}/METADATA`]: `Metadata-Version: 2.1\nName: notes\nVersion: ${version}\n`,
    [`${info}/WHEEL`]: "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    [`${info}/entry_points.txt`]: "[console_scripts]\nnotes = notes:main\n",
    [`${info}/RECORD`]: "",
  };

  for (const [name, text] of Object.entries(files)) box.write(`~/wheel/${name}`, text);
  execFileSync("python3", ["-m", "zipfile", "-c", "out.whl", "notes.py", info], {
    cwd: box.path("~/wheel"),
  });

  return readFileSync(box.path("~/wheel/out.whl"));
}

/** `releases` has the fields of each version's file in the index, such as `yanked`. */
async function pythonIndex(box, releases) {
  const index = await startHttpServer(({ pathname }, response) => {
    const version = /notes-([\d.]+)-py3/.exec(pathname)?.[1];
    if (version) return response.end(buildWheel(box, version));

    const files = Object.entries(releases).map(([each, fields]) => {
      const filename = `notes-${each}-py3-none-any.whl`;

      return {
        filename,
        url: `/${filename}`,
        hashes: {},
        "upload-time": "2020-01-01T00:00:00Z",
        ...fields,
      };
    });

    response.setHeader("content-type", "application/vnd.pypi.simple.v1+json");
    response.end(JSON.stringify({ meta: { "api-version": "1.1" }, name: "notes", files }));
  });

  box.write(
    "~/.config/uv/uv.toml",
    `index-url = "${index.url}/simple"\npython-downloads = "never"\n`,
  );
  box.env.PATH += `:${process.env.PATH}`;

  return index;
}

test("a uvx server is pinned within the user's settings, reported when yanked, and updated", async () => {
  using box = sandbox({ notes: { command: "uvx", args: ["notes"] } });
  const releases = { "1.9": {}, "3.0": { "upload-time": "2024-01-01T00:00:00Z" } };
  using _ = await pythonIndex(box, releases);
  box.write("~/.config/uv/uv.toml", 'exclude-newer = "2022-01-01T00:00:00Z"\n', { flag: "a" });

  await box.cli("pin", "notes");
  expect(readArgs(box)).toEqual(["notes@1.9"]);
  expect((await box.cli("list")).stdout).toContain("tool_1.9");

  Object.assign(releases, { "1.9": { yanked: "It loses notes" }, "1.10": {} });
  expect((await box.cli("outdated")).stdout).toContain(
    "1.10 is out. The version that runs, 1.9, is deprecated: It loses notes",
  );

  expect((await box.cli("update", "notes", "--yes")).stdout).toContain("+ tool_1.10");
  expect(readArgs(box)).toEqual(["notes@1.10"]);
});

test.each([
  ["bunx", []],
  ["pnpm", ["dlx"]],
])("a server that %s %s runs is pinned within its range, and updated", async (command, before) => {
  using box = sandbox({ notes: { command, args: [...before, "notes@^1", "--keeps-data"] } });
  using _ = await npmRegistry(box, {
    notes: { "1.0.0": {}, "1.1.0": {}, "2.0.0": { tools: ["newer"] } },
  });
  expect(await readServerVariable(box, "notes", "STARTS")).toBe("x");

  await box.cli("pin", "notes");
  expect(readArgs(box)).toContain("notes@1.1.0");
  expect(await readServerVariable(box, "notes", "STARTS")).toBe("xx");
  expect((await box.cli("outdated")).stdout).toContain("2.0.0 is out");

  expect((await box.cli("update", "notes", "--yes")).stdout).toContain("+ newer");
  expect(readArgs(box)).toContain("notes@2.0.0");
});
