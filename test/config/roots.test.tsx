import { describe, expect, test } from "vitest";
import { launch } from "../support/app.tsx";
import { createTestManager, startTestManager } from "../support/manager.ts";
import { call, scriptedModel } from "../support/model.ts";
import { ask } from "../support/pi.ts";
import { CLI, sandbox } from "../support/sandbox.ts";
import { connectStdioClient } from "../support/serve.ts";
import { filesystem, fixture } from "../support/servers.ts";

function createNotesSandbox(fields = {}) {
  const { command, args } = filesystem();
  const box = sandbox({
    files: { command, args: [args[0], "~/notes"], exposure: "direct", ...fields },
  });

  for (const folder of ["notes", "drafts"]) box.write(`~/${folder}/file.txt`, folder);

  return box;
}

test.for([
  ["npx -y server", "host"],
  ["npx -y server ~/notes", "none"],
  ["npx -y server .", "none"],
  ["server --root=~/notes", "none"],
  ["server --dirs ~/notes,~/missing", "none"],
  ["server ${HOME}/notes", "none"],
  ["server ~/missing", "none"],
  ["server src", "none"],
  ["server --config ~/notes/file.txt --db /var/missing.sqlite --url https://example.com/a", "host"],
  ["uv --directory ~/notes run server.py", "host"],
  ["uv --directory ~/notes run server.py ~/notes", "none"],
  ["uv run --project=~/notes python -m server", "host"],
  ["uvx --from ~/notes server", "host"],
  ["node ~/notes", "host"],
  ["go run .", "host"],
  ["env A=b uv --directory ~/notes run server", "host"],
  ["cmd /c npx -y server", "host"],
  ["docker run -i -v ~/notes:/data image", "host"],
  ["docker run -i --mount type=bind,src=/home,dst=/projects image /projects", "none"],
  [["sh", "-c", "cd ~/notes && exec npx -y server 2>/dev/null"], "host"],
  [["sh", "-c", 'exec npx -y server "$HOME/notes"'], "none"],
  [["sh", "-c", "node server.js $NOTES"], "none", { env: { NOTES: "${HOME}/notes" } }],
  [["sh", "-c", "node server.js $NOTES"], "none", { env: { NOTES: "!echo ~/notes" } }],
  [["sh", "-c", "node server.js $NOTES"], "none", { envFile: "~/notes.env" }],
  [["sh", "-c", "node server.js $MODE"], "host", { envFile: "~/notes.env" }],
  [["sh", "-c", "node server.js --token $(get-token /vault)"], "host"],
  [["sh", "-c", "D=~/notes; exec node server.js $D"], "none"],
  [["sh", "-c", "cd ~ && node server.js notes"], "none"],
  [["npx", "-c", "node server.js ~/notes"], "none"],
  ["env -C ~ node server.js notes", "none"],
  ["~/run.sh", "none"],
  ["server --endpoint /mcp", "host"],
  ["server --endpoint /mcp /projects", "none"],
])("%j gets roots of the kind %s", async ([line, kind, fields]) => {
  const [command, ...args] = Array.isArray(line) ? line : line.split(" ");
  using box = sandbox({ s: { command, args, ...fields } });
  box.write("~/notes/file.txt", "");
  box.write("~/notes.env", `NOTES=${box.home}/notes\nMODE=fast`);
  box.write("~/run.sh", "#!/bin/sh\nexec npx -y server ~/notes\n");
  box.write("src/index.js", "");
  await using manager = createTestManager(box);

  expect(manager.server("s").roots.kind).toBe(kind);
});

describe.for([
  ["its arguments", {}, "notes"],
  ['"roots"', { roots: ["~/drafts"] }, "drafts"],
])("the filesystem server keeps to the folder in %s", ([, fields, folder]) => {
  test("in the manager, whose details say so", async () => {
    using box = createNotesSandbox(fields);
    await using app = await launch(box, { rows: 40 });
    const readAllowedFolders = () => app.manager.text("files", "list_allowed_directories");

    await expect.poll(readAllowedFolders).toBe(`Allowed directories:\n${box.home}/${folder}`);
    await app.sees(
      fields.roots
        ? "Roots folders it is told to use: ~/drafts"
        : "Roots folders it is told to use: none, since its arguments name a folder",
    );
  });

  test("in Pi", async () => {
    using box = createNotesSandbox(fields);
    const step = call("mcp__files__list_allowed_directories");
    using model = await scriptedModel(box, [step, step]);

    await ask(box);

    expect(JSON.stringify(model.messages("tool").at(-1))).toContain(`${box.home}/${folder}`);
  });

  test("through serve, whatever roots the client has", async () => {
    using box = createNotesSandbox(fields);
    const roots = () => ({ roots: [{ uri: `file://${box.cwd}` }] });
    await using client = await connectStdioClient(box, [CLI, "serve"], { answers: { roots } });

    await client.text("files__list_allowed_directories");
    await expect
      .poll(() => client.text("files__list_allowed_directories"))
      .toBe(`Allowed directories:\n${box.home}/${folder}`);
  });
});

test("a server with `roots: false` gets none even if it asks, and keeps that when it is replaced", async () => {
  const { command, args } = fixture();
  using box = sandbox({ s: fixture({}, { roots: false }) });
  await box.cli("add", "s", "--replace", "--", command, ...args);
  await using manager = await startTestManager(box);

  const answers = await manager.text("s", "ask", { requests: [{ method: "roots/list" }] });

  expect(answers).not.toContain(box.cwd);
});

test("roots that can't be resolved stop the server", async () => {
  using box = createNotesSandbox({ roots: ["${UNSET}/notes"] });

  expect((await box.cli("list")).stdout).toContain(
    'The variable UNSET, used in "roots", is not set',
  );
});
