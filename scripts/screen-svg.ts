// Turns rows of a terminal emulator into an SVG picture, cell by cell.
import { writeFileSync } from "node:fs";
import type { IBufferCell, IBufferLine } from "@xterm/headless";

export const COLUMNS = 92;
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
  const cells = Array.from({ length: COLUMNS }, (_, column) => line.getCell(column) as IBufferCell);
  const words: { column: number; style: string; chars: string[] }[] = [];

  for (const [column, cell] of cells.entries()) {
    if (cell.getChars().trim() === "") continue;

    const last = words.at(-1);
    if (last?.style === printCellStyle(cell) && last.column + last.chars.length === column)
      last.chars.push(cell.getChars());
    else words.push({ column, style: printCellStyle(cell), chars: [cell.getChars()] });
  }

  const bar = `<rect y="${top}" width="${COLUMNS * CELL.width}" height="${CELL.height}" fill="#353b47"/>`;
  return [
    ...(cells.some((cell) => cell.isInverse()) ? [bar] : []),
    ...words.map(
      ({ column, style, chars }) =>
        `<text x="${column * CELL.width}" y="${top + 14}" textLength="${chars.length * CELL.width}" ${style}>${escapeXml(chars.join(""))}</text>`,
    ),
  ];
}

const WIDTH = COLUMNS * CELL.width + 2 * MARGIN;
const FONT =
  'font-family="ui-monospace, Menlo, Consolas, DejaVu Sans Mono, monospace" font-size="15"';

export interface Panel {
  height: number;
  content: string;
}

export function drawPanel(lines: IBufferLine[]): Panel {
  const height = lines.length * CELL.height + 2 * MARGIN;
  const background = `<rect x="-${MARGIN}" y="-${MARGIN}" width="${WIDTH}" height="${height}" rx="8" fill="${BACKGROUND}"/>`;
  const rows = lines.map((line, row) => drawRow(line, row * CELL.height).join(""));

  return { height, content: [background, ...rows].join("\n") };
}

/** Puts the panels below one another, in a file in docs/. */
export function savePicture(name: string, panels: Panel[]): void {
  const groups: string[] = [];
  let top = 0;

  for (const { height, content } of panels) {
    groups.push(`<g transform="translate(${MARGIN} ${top + MARGIN})">${content}</g>`);
    top += height + MARGIN;
  }

  writeFileSync(
    new URL(`../docs/${name}`, import.meta.url),
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${top - MARGIN}" ${FONT}>\n${groups.join("\n")}\n</svg>\n`,
  );
}
