// Draws docs/manager.svg: the real manager, on the demo's servers, read cell by cell from a terminal emulator.
import { writeFileSync } from "node:fs";
import type { IBufferCell, IBufferLine } from "@xterm/headless";
import { CLI } from "../test/support/sandbox.ts";
import { runInPty } from "../test/support/terminal.ts";
import { createDemoHome } from "./demo-home.ts";

const SIZE = { columns: 92, rows: 17 };
const CELL = { width: 9, height: 19 };
const MARGIN = 12;
const BACKGROUND = "#1b1e24";
const FOREGROUND = "#d7dae0";
const PALETTE = [
  BACKGROUND,
  "#f0717a",
  "#98c379",
  "#e5c07b",
  "#61afef",
  "#c678dd",
  "#56c2d6",
  FOREGROUND,
];

const escapeXml = (text: string): string =>
  text.replace(/[&<>]/g, (char) => `&#${char.charCodeAt(0)};`);

function printCellStyle(cell: IBufferCell): string {
  const fill = (cell.isFgPalette() && PALETTE[cell.getFgColor() % 8]) || FOREGROUND;

  return `fill="${fill}"${cell.isBold() ? ' font-weight="bold"' : ""}${cell.isDim() ? ' opacity=".6"' : ""}`;
}

/** Each word is placed and sized by itself, so that the columns line up in any font. */
function drawRow(line: IBufferLine, top: number): string[] {
  const cells = Array.from(
    { length: SIZE.columns },
    (_, column) => line.getCell(column) as IBufferCell,
  );
  const words: { column: number; style: string; chars: string[] }[] = [];

  for (const [column, cell] of cells.entries()) {
    if (cell.getChars().trim() === "") continue;

    const last = words.at(-1);
    if (last?.style === printCellStyle(cell) && last.column + last.chars.length === column)
      last.chars.push(cell.getChars());
    else words.push({ column, style: printCellStyle(cell), chars: [cell.getChars()] });
  }

  const bar = `<rect y="${top}" width="${SIZE.columns * CELL.width}" height="${CELL.height}" fill="#353b47"/>`;
  return [
    ...(cells.some((cell) => cell.isInverse()) ? [bar] : []),
    ...words.map(
      ({ column, style, chars }) =>
        `<text x="${column * CELL.width}" y="${top + 14}" textLength="${chars.length * CELL.width}" ${style}>${escapeXml(chars.join(""))}</text>`,
    ),
  ];
}

using box = createDemoHome();
await using terminal = runInPty(box, process.execPath, [CLI], SIZE);

const width = SIZE.columns * CELL.width + 2 * MARGIN;
const height = SIZE.rows * CELL.height + 2 * MARGIN;
const panels: string[] = [];

function capture(): void {
  const { active } = terminal.emulator.buffer;
  const rows = Array.from({ length: SIZE.rows }, (_, row) =>
    drawRow(active.getLine(row) as IBufferLine, row * CELL.height),
  );

  panels.push(
    `<g transform="translate(${MARGIN} ${MARGIN + panels.length * (height + MARGIN)})">`.concat(
      `<rect x="-${MARGIN}" y="-${MARGIN}" width="${width}" height="${height}" rx="8" fill="${BACKGROUND}"/>\n`,
      rows.map((row) => row.join("")).join("\n"),
      "</g>",
    ),
  );
}

await terminal.sees("3 up");
await terminal.sees("DATABASE_URL");
capture();
terminal.press("/", ..."files", "enter", "2", "!", "*", "h");
await terminal.sees("u undo");
terminal.press("escape");
await terminal.sees("read_text_file");
capture();
terminal.press("q");
await terminal.exited;

const font =
  'font-family="ui-monospace, Menlo, Consolas, DejaVu Sans Mono, monospace" font-size="15"';
writeFileSync(
  new URL("../docs/manager.svg", import.meta.url),
  `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${2 * height + MARGIN}" ${font}>\n${panels.join("\n")}\n</svg>\n`,
);
