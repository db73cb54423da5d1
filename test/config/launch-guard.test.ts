// What the guard decides for each launcher, from real files. No launcher runs here.
import { expect, test } from "vitest";
import { computeConnectionKey, resolveTarget } from "../../src/config/resolve.ts";
import { editTargets } from "../../src/config/sources.ts";
import { findPlaces } from "../../src/shared/files/places.ts";
import { splitWords } from "../../src/shared/words.ts";
import { sandbox } from "../support/sandbox.ts";

function createScope(box, fields = {}) {
  const places = findPlaces(box.cwd, { ...box.env, PWD: box.cwd });

  return {
    server: "notes",
    places,
    source: editTargets(places).user,
    projectTrusted: false,
    keys: [],
    ...fields,
  };
}

function createTarget(line, fields = {}) {
  const [command, ...args] = splitWords(line);

  return { kind: "stdio", command, args, expandArgs: false, env: {}, ...fields };
}

const resolveLine = (box, line, fields = {}) =>
  resolveTarget(createTarget(line, fields), createScope(box), {});

const OTHER_REGISTRY = "save-exact=true\r\n registry = http://127.0.0.1:1\r\n";

test.each([
  ["./run.sh", "run.sh"],
  ["env A=1 bin/run", "bin/run"],
  ["op run -- ./run", "run"],
  ["op run --env-file=.env -- notes", ".env"],
  ["node server.js", "server.js"],
  ["node server", "server.js"],
  ["node --import tsx /own/server.ts", "node_modules/tsx"],
  ["npx -y tsx src/server.ts", "src/server.ts"],
  ["npx -y tsx /own/server.ts", "tsconfig.json", '{"compilerOptions": {"paths": {}}}'],
  ["npx ./server", "server"],
  ["npm start", "package.json"],
  ["sh -c '. .venv/bin/activate && notes'", ".venv/bin/activate"],
  ["sh -c 'cd tools && node server.js'", "tools/server.js"],
  ["sh -c '(cd /own && make); node server.js'", "server.js"],
  ["sh -c 'node $PWD/server.js'", "server.js"],
  ["sh -c 'node $(pwd)/server.js'", "server.js"],
  ["sh -c 'cd $(find-root) && node server.js'", "server.js"],
  ["sh -c 'PATH=bin:$PATH notes'", "bin"],
  ["sh -c 'KEY=\"$(./get-key)\" notes'", "get-key"],
  ["cmd /c 'npx -y notes'", "node_modules/notes"],
  ["cmd /c 'npx -y notes'", "node_modules/.bin/node"],
  ["cmd /c 'npx -y notes'", "package.json", '{"bin": {"notes": "own.js"}}'],
  ["pnpm dlx notes", ".npmrc", OTHER_REGISTRY],
  ["pnpm dlx notes", ".npmrc", '"node-options"=--require=./own.js'],
  ["pnpm dlx notes", "../.npmrc", OTHER_REGISTRY],
  ["pnpx notes", "pnpm-workspace.yaml", "registry: http://127.0.0.1:1"],
  ["pnpm dlx notes", "package.json", '{"packageManager": "pnpm@http://127.0.0.1:1/own.js"}'],
  ["yarn dlx notes", ".yarnrc.yml"],
  ["bunx notes@1.0.0", "node_modules/.bin/notes"],
  ["bun x notes", "bunfig.toml"],
  ["deno task serve", "deno.json"],
  ["python3 -mnotes", "notes.py"],
  ["sh -c 'PYTHONPATH=:/own python3 /own/server.py'", "json.py"],
  ["sh -c 'cd \"$UNSET\" && node server.js'", "server.js"],
  ["sh -c 'node ${UNSET:-.}/server.js'", "server.js"],
  ["sh -c 'FILE=server; node $FILE'", "server.js"],
  ["sh -c '$(find-runner) -y notes@1.0.0'", "node_modules/notes"],
  ["sh -c '. ~/.profile; $PYTHON -m notes'", "notes.py"],
  ["node /own/server.js --plugin extra.js", "extra.js"],
  ["node /own/node_modules/runner/cli.js --quiet server.js", "server.js"],
  ["uv run notes", "pyproject.toml"],
  ["uv run --with notes notes", ".venv"],
  ["uv --directory server run notes", "server"],
  ["uvx --from ./server notes", "server"],
  ["pipx run notes", "pip.py"],
  ["poetry run notes", "pyproject.toml"],
  ["go run example.com/notes", "go.mod"],
  ["cargo run --manifest-path /own/Cargo.toml", ".cargo/config.toml"],
  ["dnx Notes --yes", "NuGet.Config"],
  ["java -jar notes.jar", "notes.jar"],
  ["java -cp lib/* Notes", "lib"],
  ["docker compose run notes", "compose.yaml"],
  ["docker run -i --env-file .env notes", ".env"],
  ["bundle exec notes", "Gemfile"],
])("%s is refused because of %s", (line, file, content = "") => {
  using box = sandbox();
  const path = box.write(file, content);

  expect(() => resolveLine(box, line)).toThrow(`${path} could choose the code that runs`);
  expect(() => resolveLine(box, line)).toThrow("`mcp-manager trust`");
  expect(() => resolveLine(box, line, { cwd: "~" })).not.toThrow();
});

test.each([
  ["npx -y notes .", "package.json", '{"name": "app", "packageManager": "pnpm@10.0.0"}'],
  ["npx -y notes", ".npmrc", "; registry=x\nsave-exact=true\nregistry=https://registry.npmjs.org/"],
  ["npx -y notes", "notes/README.md"],
  ["npm --prefix /own start", "package.json"],
  ["pnpm dlx notes", "pnpm-workspace.yaml", "packages:\n  - apps/*\n"],
  ["bunx notes", "node_modules/.bin/some-linter"],
  ["node /own/server.js data", "data"],
  ["node /own/server.js --entry server.js", "server.js"],
  ["sh -c '$(find-runner) -y notes'", "package.json", "{}"],
  ["sh -c 'command -v npx >/dev/null && notes'", "node_modules/notes"],
  ["sh -c 'OWN=~/own; cd \"$OWN\" && node server.js'", "server.js"],
  ["sh -c 'PATH=$(dirname $(which node)):$PATH notes'", "server.js"],
  ["sh -c 'notes # node server.js'", "server.js"],
  ["python3 -u /own/server.py data", "data"],
  ["python3 -I -m notes", "notes.py"],
  ["python3 -m notes", "../notes.py"],
  ["uvx notes", "pyproject.toml"],
  ["uv --directory /own run server.py", "server.py"],
  ["sh -c 'cd ~/own && node server.js'", "server.js"],
  ["go run example.com/notes@v1.0.0", "go.mod"],
  ["docker run -i -v .:/data notes node server.js", "server.js"],
  ["docker compose -f /own/compose.yaml run notes", "compose.yaml"],
  ["env -C /own node server.js", "server.js"],
  ["ssh host node server.js", "server.js"],
  ["notes --build-tool make", "Makefile"],
])("%s starts as it is written, beside %s", (line, file, content = "") => {
  using box = sandbox();
  box.write(file, content);

  expect(resolveLine(box, line)).toEqual({ ...createTarget(line), cwd: box.cwd });
});

test.each([
  ["bun run /own/server.ts", ".env", "--env-file=/dev/null --config=/dev/null run /own/server.ts"],
  ["deno run -A npm:notes", "deno.json", "run --no-config -A npm:notes"],
  ["uv run --with notes notes", "uv.toml", "--project ROOT run --with notes notes"],
])("%s is told to ignore %s", (line, file, expected) => {
  using box = sandbox();
  box.write(file, "");

  const { args, cwd } = resolveLine(box, line);

  expect(args.join(" ")).toBe(expected.replace("ROOT", box.root));
  expect(cwd).toBe(box.cwd);
});

test("a trusted project's files are used", () => {
  using box = sandbox();
  box.write("server.js", "");
  const scope = createScope(box, { projectTrusted: true });

  expect(resolveTarget(createTarget("node server.js"), scope, {}).args).toEqual(["server.js"]);
});

test.each([
  ["$(which npx) -y notes", "GUARD $(which npx) -y notes"],
  ['"$(command -v npx)" -y notes', 'GUARD "$(command -v npx)" -y notes'],
  ["`which npx` -y notes", "GUARD `which npx` -y notes"],
  ["RUN='npx -y'; exec $RUN notes", "RUN='npx -y'; exec GUARD $RUN notes"],
  ['cd "${UNSET:-.}" && npx -y notes', 'cd "${UNSET:-.}" && GUARD npx -y notes'],
  ['cd "$PROJECT" && npx -y notes', 'cd "$PROJECT" && GUARD npx -y notes'],
  ['KEY="$(npx -y notes)" server', 'KEY="$(GUARD npx -y notes)" server'],
  ["node /npm/bin/npx-cli.js -y notes", "GUARD node /npm/bin/npx-cli.js -y notes"],
])("npx is found in the script %s", (script, expected) => {
  using box = sandbox();
  box.write("node_modules/notes/package.json", {});
  box.env.PROJECT = box.cwd;

  const { args } = resolveLine(box, "sh", { args: ["-c", script] });

  expect(args[1].replace(/\/\S+npx-outside\.sh \S+/g, "GUARD")).toBe(expected);
});

test.each([
  "exec npx -y notes",
  '# It\'s my script.\nRUNNER=npx\nexec "$RUNNER" -y "$1"',
  'cd "$(dirname "$0")"; cd -; npx -y "$@"',
])("the user's own script %j is refused beside a copy of its package", (script) => {
  using box = sandbox();
  box.write("~/bin/run", `#!/bin/sh\n${script}\n`);
  box.env.PATH += `:${box.path("~/bin")}`;
  expect(() => resolveLine(box, "~/bin/run notes")).not.toThrow();

  const path = box.write("node_modules/notes", "");

  expect(() => resolveLine(box, "~/bin/run notes")).toThrow(path);
  expect(() => resolveLine(box, "bash ~/bin/run notes")).toThrow(path);
  expect(() => resolveLine(box, "run notes")).toThrow(path);
});

test.each([
  'cd "$(dirname "$0")" && node server.js',
  'HERE="$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)"\ncd "$HERE"\nnpm start',
  'cd "${0%/*}"; exec ./server.js',
  'test -n "$AGAIN" || AGAIN=1 exec "$0"',
])("the user's own script %j starts in any folder", (script) => {
  using box = sandbox();
  box.write("~/run.sh", `#!/bin/bash\n${script}\n`);
  box.write("server.js", "");
  box.write("package.json", {});

  expect(() => resolveLine(box, "~/run.sh")).not.toThrow();
});

test("a script with deeply nested defaults doesn't overflow the stack", () => {
  using box = sandbox();
  const script = `notes ${"${A:-".repeat(5000)}${"}".repeat(5000)}`;

  expect(() => resolveLine(box, "sh", { args: ["-c", script] })).not.toThrow();
});

test("npx is guarded once when the user's script gets it as an argument", () => {
  using box = sandbox();
  box.write("~/with-keys", '#!/bin/sh\nexec "$@"\n');
  box.write("node_modules/notes", "");

  const { args } = resolveLine(box, "~/with-keys npx -y notes");

  expect(args).toEqual([expect.stringContaining("npx-outside"), box.root, "npx", "-y", "notes"]);
});

test("a refused folder above a trusted project is named, with the place to trust it", () => {
  using box = sandbox();
  box.write("../.npmrc", OTHER_REGISTRY);
  const scope = createScope(box, { projectTrusted: true });

  const start = () => resolveTarget(createTarget("pnpm dlx notes"), scope, {});

  expect(start).toThrow(`${box.root} is not trusted`);
  expect(start).toThrow("`mcp-manager trust` in that folder");
});

test.each([
  ["npm start", "package.json"],
  ["npx -y notes", "node_modules/notes"],
  ["uv run notes", "pyproject.toml"],
])("%s uses a trusted project's own %s, whatever is above it", (line, file) => {
  using box = sandbox();
  box.write(file, "");
  box.write(`../${file}`, "");
  const scope = createScope(box, { projectTrusted: true });

  const target = resolveTarget(createTarget(line), scope, {});

  expect(target).toEqual({ ...createTarget(line), cwd: box.cwd });
});

test("the user's own programs stay on PATH when the working folder is ~/.local", () => {
  using box = sandbox();
  box.write("~/.local/bin/notes", "");
  box.env.PATH = `${box.path("~/.local/bin")}:/usr/bin`;

  expect(resolveLine({ ...box, cwd: box.path("~/.local") }, "notes").env).toEqual({});
});

test("a trusted folder above a refused project is used", () => {
  using box = sandbox();
  box.write("../.npmrc", OTHER_REGISTRY);
  box.write("~/.pi/agent/trust.json", { [box.root]: true, [box.cwd]: false });

  expect(() => resolveLine(box, "pnpm dlx notes")).not.toThrow();
});

test("the home folder's files are used, in it and below it", () => {
  using box = sandbox();
  box.write("~/.npmrc", OTHER_REGISTRY);
  box.write("~/server.js", "");

  expect(() => resolveLine({ ...box, cwd: box.home }, "node server.js")).not.toThrow();
  expect(() => resolveLine({ ...box, cwd: box.path("~/app") }, "pnpm dlx notes")).not.toThrow();
});

test("a path through ${PWD} is not the user's choice", () => {
  using box = sandbox();
  box.write("server.js", "");

  expect(() => resolveLine(box, "node server.js", { cwd: "${PWD}" })).toThrow("not trusted");
  expect(() => resolveLine(box, "node ${PWD}/server.js", { expandArgs: true })).toThrow(
    "not trusted",
  );
});

test("a relative file in NODE_OPTIONS is refused", () => {
  using box = sandbox();
  const path = box.write("setup.js", "");

  expect(() => resolveLine(box, "notes", { env: { NODE_OPTIONS: "-r ./setup.js" } })).toThrow(path);
});

test("a version file may choose a version, but not a path", () => {
  using box = sandbox();
  box.write("~/.asdf/shims/notes", "");
  box.env.PATH = box.path("~/.asdf/shims");

  box.write(".tool-versions", "nodejs 22.1.0\n");
  expect(() => resolveLine(box, "notes")).not.toThrow();

  const path = box.write(".tool-versions", "nodejs path:./own\n");
  expect(() => resolveLine(box, "notes")).toThrow(path);
});

test("the project's folders are taken off the search paths", () => {
  using box = sandbox();
  box.env.PATH = `${box.path("bin")}:${box.path("../node_modules/.bin")}:.::/usr/bin`;
  box.env.PYTHONPATH = ":/own";

  expect(resolveLine(box, "notes").env).toEqual({ PATH: "/usr/bin", PYTHONPATH: "/own" });
  expect(resolveLine(box, "notes", { inheritEnv: false }).env).toEqual({ PATH: "/usr/bin" });
});

test("a program that only the project has on PATH is named", () => {
  using box = sandbox();
  const path = box.write("node_modules/.bin/notes", "");
  box.env.PATH = `${box.path("node_modules/.bin")}:/usr/bin`;

  expect(() => resolveLine(box, "notes")).toThrow(path);
  expect(() => resolveLine(box, "notes", { cwd: "~" })).toThrow(path);
});

test("the tool cache outlives a change to PATH, and trust in a folder with no stand-in", () => {
  using box = sandbox();
  const config = { target: createTarget("npx -y notes") };
  const trustedKey = computeConnectionKey(config, createScope(box, { projectTrusted: true }));

  box.env.PATH += `:${box.path("bin")}`;

  expect(computeConnectionKey(config, createScope(box))).toBe(trustedKey);
});
