import { expect, test } from "vitest";
import { createReadTool, createWriteTool, db, listToolsWithAccess } from "../../support/access.ts";
import { CLI, sandbox } from "../../support/sandbox.ts";

function paste(box, entry, ...flags) {
  const input = JSON.stringify({ mcpServers: { db: entry } });

  return box.run(process.execPath, [CLI, "add", "-", ...flags], { input });
}

test("a replacement's allow-list lets through only what the old entry allows too", async () => {
  using box = sandbox({ db: db({ toolExposure: { drop: "direct", "get-env": "hidden" } }) });

  await paste(box, db({ includeTools: ["list_rows", "get-env"] }), "--replace");

  expect(await listToolsWithAccess("allow", box)).toEqual(["list_rows"]);
});

test("a replacement's pattern hides a tool that the old entry exposes by name", async () => {
  using box = sandbox({ db: db({ toolExposure: { drop: "direct" } }) });

  await paste(box, db({ toolExposure: { "dr*": "hidden" } }), "--replace");

  expect(await listToolsWithAccess("refuse", box)).toEqual(["drop"]);
});

test.each([[false], [["drop"]], [["*", "!drop"]]])(
  "a pasted approveTools of %j doesn't end the user's setting",
  async (approveTools) => {
    using box = sandbox({}, { settings: { approveTools: true } });

    await paste(box, db({ approveTools }));

    expect(await listToolsWithAccess("allow", box)).toEqual([]);
  },
);

test("a paste can't give the model the resources of a server with an allow-list", async () => {
  using box = sandbox({ db: db({ includeTools: ["list_rows"] }) });

  await paste(box, db({ resources: true }), "--replace");

  expect(box.json().mcpServers.db.resources).toBeUndefined();
});

test("questions that no single list can hold become stricter, and the user is told", async () => {
  const tools = [createReadTool("get_row"), createReadTool("get_secret"), createWriteTool("drop")];
  using box = sandbox({ db: db({ approveTools: ["*", "!get_*"] }, { tools }) });

  const { stderr } = await paste(box, db({ approveTools: ["get_secret"] }, { tools }), "--replace");

  expect(stderr).toContain("now ask first: get_*");
  expect(await listToolsWithAccess("ask", box)).toContain("get_secret");
});

test("a replacement never writes over a list that can't be read", async () => {
  using box = sandbox({ db: db({ excludeTools: "drop" }) });
  const before = box.read();

  const { stderr } = await paste(box, db({ excludeTools: ["delete_row"] }), "--replace");

  expect(stderr).toContain('"excludeTools" must be a list');
  expect(box.read()).toBe(before);
});

test.each([
  [{ roots: ["/data"] }, {}, { roots: ["/data"] }],
  [{ roots: ["/data"] }, { roots: ["/etc"] }, { roots: false }],
  [{ inheritEnv: ["A", "B"] }, { inheritEnv: ["B", "C"] }, { inheritEnv: ["B"] }],
  [{ inheritEnv: "no-secrets" }, { inheritEnv: true }, { inheritEnv: "no-secrets" }],
])("replacing %j with %j leaves %j", async (old, added, expected) => {
  using box = sandbox({ db: db(old) });

  await paste(box, db(added), "--replace");

  expect(box.json().mcpServers.db).toMatchObject(expected);
});
