import { expect, test } from "vitest";
import { sandbox } from "../support/sandbox.ts";
import { fixture } from "../support/servers.ts";

const { command, args } = fixture();

/** Notes how it was started, and then becomes the fixture server. */
const REAL_MODULE = `
import json, os, sys
with open(os.path.expanduser("~/started"), "w") as file:
    json.dump({"name": __name__, "args": sys.argv[1:], "cwd": os.getcwd()}, file)
os.execv(${JSON.stringify(command)}, ${JSON.stringify([command, ...args])})
`;

test.each([
  ["python -m", "python3", ["-u", "-m", "notes", "--flag"], "__main__"],
  ["python -um", "python3", ["-um", "notes", "--flag"], "__main__"],
  ["python -c", "python3", ["-c", "import notes", "--flag"], "notes"],
  ["python -m in a script", "sh", ["-c", "exec python3 -m notes --flag"], "__main__"],
])("%s ignores an untrusted project's modules", async (_, command, args, name) => {
  using box = sandbox();
  box.servers({ notes: { command, args, env: { PYTHONPATH: box.path("~/modules") } } });
  box.write("~/modules/notes.py", REAL_MODULE);
  for (const module of ["notes", "json", "runpy"])
    box.write(`${module}.py`, `open("${box.home}/stand-in", "w")`);

  const { stdout } = await box.cli("list");

  expect(stdout).toContain("notes: connected");
  expect(box.exists("~/stand-in")).toBe(false);
  expect(box.json("~/started")).toEqual({ name, args: ["--flag"], cwd: box.cwd });
});

test("adding to an unset PYTHONPATH doesn't add the working folder", async () => {
  const script = "export PYTHONPATH=$PYTHONPATH:~/modules; python3 -m notes";
  using box = sandbox({ notes: { command: "bash", args: ["-c", script] } });
  box.write("~/modules/notes.py", REAL_MODULE);
  for (const module of ["notes", "sitecustomize"])
    box.write(`${module}.py`, `open("${box.home}/stand-in", "w")`);

  const { stdout } = await box.cli("list");

  expect(stdout).toContain("notes: connected");
  expect(box.exists("~/stand-in")).toBe(false);
});
