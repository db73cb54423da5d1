// Draws the README's pictures from the real program, on the demo's servers.
import type { IBufferLine, Terminal } from "@xterm/headless";
import { call, scriptedModel } from "../test/support/model.ts";
import { interactivePi } from "../test/support/pi.ts";
import { CLI } from "../test/support/sandbox.ts";
import { runInPty } from "../test/support/terminal.ts";
import { createDemoHome } from "./demo-home.ts";
import { COLUMNS, drawPanel, savePicture } from "./screen-svg.ts";

function readLines(emulator: Terminal): IBufferLine[] {
  const { active } = emulator.buffer;

  return Array.from(
    { length: emulator.rows },
    (_, row) => active.getLine(active.baseY + row) as IBufferLine,
  );
}

async function drawManager(): Promise<void> {
  using box = createDemoHome();
  await using terminal = runInPty(box, process.execPath, [CLI], { columns: COLUMNS, rows: 17 });

  await terminal.sees("3 up");
  await terminal.sees("DATABASE_URL");
  const servers = drawPanel(readLines(terminal.emulator));

  terminal.press("/", ..."files", "enter", "2", "!", "*", "h");
  await terminal.sees("u undo");
  terminal.press("escape");
  await terminal.sees("read_text_file");
  savePicture("manager.svg", [servers, drawPanel(readLines(terminal.emulator))]);

  terminal.press("q");
  await terminal.exited;
}

async function drawQuestion(): Promise<void> {
  using box = createDemoHome();
  await box.cli("remove", "ledger");
  await box.cli("ask", "files", "--writes");
  await box.cli("list");

  const path = box.write("~/app/out/report.md", "");
  box.cwd = box.path("~/app");

  const args = {
    path,
    content: "# Test report\n\nAll 42 tests pass.",
  };
  using _model = await scriptedModel(box, [call("mcp__files__write_file", args)]);
  await using pi = await interactivePi(box, [], { columns: COLUMNS, rows: 40 });

  await pi.submit("Write the report");
  await pi.sees("All 42 tests pass.");
  await pi.sees("choose an answer");

  // The output is played again, with a usual home folder in place of the scratch one.
  const output = pi.output().replaceAll(box.home, "/home/you");
  pi.emulator.reset();
  await new Promise((played) => pi.emulator.write(output, played));

  const lines = readLines(pi.emulator);
  const top = lines.findLastIndex((line) => line.translateToString().includes("Run write_file"));

  savePicture("question.svg", [drawPanel(lines.slice(top))]);
}

await drawManager();
await drawQuestion();
