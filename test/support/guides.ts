/**
 * Follows a guide in docs/guides as a reader would, with every command in a real terminal.
 *
 *   ```sh              Each line is a command, which must succeed.
 *   ```sh exit=N       The same, but the last command must exit with N.
 *   ```text            All that the `sh` block above printed. `…` is any text, or alone, any lines.
 *   ```LANG file=PATH  A file to create. A `diff` block edits the file instead.
 *
 * A table headed "Press | To | You see" has the keys for the last command of the block above.
 * A row that says "change `A` to `B` in `FILE`" edits that file while the command runs.
 */
import { join, resolve } from "node:path";
import { expect } from "vitest";
import { CLI } from "./sandbox.ts";
import { everything, filesystem, memory } from "./servers.ts";
import { runInPty } from "./terminal.ts";

const SHOWN_HOME = "/home/you";
const KEY_NAMES = { Enter: "enter", Esc: "escape", Down: "down", Tab: "tab" };
const BLOCK = /^```(?<info>.*)\n(?<body>[\s\S]*?)\n```$|^\| Press \|.*\n.*\n(?<rows>(?:\|.*\n)+)/gm;
const INFO_STRING = /^(?<language>\w+)(?: file=(?<file>\S+)| exit=(?<exit>\d+))?$/;
const EXIT_MARK = /\[exit code (\d+)\]/;

const listCodeSpans = (text) => [...text.matchAll(/`([^`]+)`/g)].map(([, code]) => code);

function parseKeyRow(row) {
  const [, press, purpose, seen] = row.split("|");
  const words = press.match(/`[^`]+`|\S+/g) ?? [];
  const keys = words.map((word) => KEY_NAMES[word] ?? listCodeSpans(word)[0]);
  if (keys.includes(undefined)) throw new Error(`Unknown key in: ${row}`);

  const edit = purpose.match(/change `(?<before>.+)` to `(?<after>.+)` in `(?<file>.+)`/)?.groups;

  return { keys, edit, seen: listCodeSpans(seen) };
}

/** A block that fits no convention is an error, so that a guide can't show anything unchecked. */
function parseSteps(markdown) {
  const steps = [];

  for (const { groups } of markdown.matchAll(BLOCK)) {
    const { info, body, rows } = groups;
    const { language, file, exit = "0" } = info?.match(INFO_STRING)?.groups ?? {};
    const previous = steps.at(-1);

    if (file && language === "diff") steps.push({ edit: { file, ...parseDiff(body) } });
    else if (file) steps.push({ file, content: `${body}\n` });
    else if (language === "sh") steps.push({ commands: body.split("\n"), exit });
    else if (language === "text" && previous?.commands && !previous.output) previous.output = body;
    else if (rows && previous?.commands)
      previous.keyRows = rows.trim().split("\n").map(parseKeyRow);
    else throw new Error(`Nothing checks this block:\n${body ?? rows}`);
  }

  return steps;
}

function parseDiff(diff) {
  const omitLines = (sign) =>
    diff
      .split("\n")
      .filter((line) => !line.startsWith(sign))
      .map((line) => line.slice(1))
      .join("\n");

  return { before: omitLines("+"), after: omitLines("-") };
}

function buildOutputPattern(shown) {
  const lines = shown.split("\n").map((line) => {
    if (line === "…") return "(?:.*\\n)*";

    const escaped = line.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
    return `${escaped.replaceAll("…", ".*")}\\n`;
  });

  return new RegExp(`^${lines.join("")}$`);
}

/** Writes `mcp-manager`, and an `npx` that starts the reference servers without the network. */
function installPrograms(box) {
  const folder = join(box.root, "bin");
  const install = (name, script) =>
    box.write(join(folder, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  const cases = Object.entries({ everything, filesystem, memory }).map(([name, createEntry]) => {
    const words = `"-y @modelcontextprotocol/server-${name}"`;
    return `${words} | ${words}@*) shift 2; exec node "${createEntry().args[0]}" "$@" ;;`;
  });

  install("mcp-manager", `exec node "${CLI}" "$@"`);
  install("npx", `case "$1 $2" in\n${cases.join("\n")}\nesac\necho "No stand-in: $*" >&2\nexit 1`);

  return folder;
}

/** Each command gets a new terminal. A file carries the variables and the folder to the next one. */
function createShell(box) {
  const stateFile = box.write(join(box.root, "variables"), "cd ~\n");
  const folderFile = box.write(join(box.root, "folder"), box.home);
  const env = { PATH: `${installPrograms(box)}:${box.env.PATH}` };
  box.write("~/.gitconfig", "[user]\nname = Reader\nemail = reader@example.com\n");

  return {
    resolvePath: (file) => resolve(box.read(folderFile), file.replace(/^~/, box.home)),
    start(command, size) {
      const script = [
        `. "${stateFile}"`,
        "set -o allexport -o pipefail",
        command,
        "exit_code=$?",
        `{ export -p; printf 'cd %q\\n' "$PWD"; } > "${stateFile}"`,
        `printf %s "$PWD" > "${folderFile}"`,
        'echo "[exit code $exit_code]"',
      ];
      return runInPty(box, "bash", ["-c", script.join("\n")], { ...size, env });
    },
  };
}

function editFile(box, shell, { file, before, after }) {
  const path = shell.resolvePath(file);
  const parts = box.read(path).split(before);
  expect(parts, `${file} must have this exactly once: ${before}`).toHaveLength(2);

  box.write(path, parts.join(after));
}

async function runCommand(box, shell, command, { keyRows, exit = "0" }) {
  // Plain output gets a large terminal, so that no line wraps or scrolls away.
  await using terminal = shell.start(command, keyRows ? {} : { columns: 500, rows: 200 });

  for (const { keys, edit, seen } of keyRows ?? []) {
    const showsAll = () => seen.every((text) => terminal.text().includes(text));
    if (seen.length > 0 && (keys.length > 0 || edit))
      expect(showsAll(), `${seen} must not be on the screen before its step`).toBe(false);

    if (edit) editFile(box, shell, edit);
    terminal.press(...keys);
    await terminal.until(showsAll, seen.join(", "));
  }

  await terminal.until(() => EXIT_MARK.test(terminal.text()), `the end of \`${command}\``);
  const [output, code] = terminal.screen().split(EXIT_MARK);
  expect(code, `${command}\n${output}`).toBe(exit);

  return output.replaceAll(box.home, SHOWN_HOME);
}

async function runBlock(box, shell, { commands, keyRows, exit, output }) {
  let printed = "";
  for (const [index, command] of commands.entries()) {
    const isLast = index === commands.length - 1;
    printed += await runCommand(box, shell, command, isLast ? { keyRows, exit } : {});
  }

  if (output) expect(printed, commands.join("\n")).toMatch(buildOutputPattern(output));
}

export async function followGuide(box, markdown) {
  const steps = parseSteps(markdown);
  expect(steps, "the guide must have something to run").not.toEqual([]);
  const shell = createShell(box);

  for (const step of steps) {
    if (step.commands) await runBlock(box, shell, step);
    else if (step.edit) editFile(box, shell, step.edit);
    else box.write(shell.resolvePath(step.file), step.content);
  }
}
