const BYTES = {
  enter: "\r",
  escape: "\x1b[27u",
  space: " ",
  tab: "\t",
  backspace: "\x7f",
  up: "\x1b[A",
  down: "\x1b[B",
  right: "\x1b[C",
  left: "\x1b[D",
  home: "\x1b[H",
  end: "\x1b[F",
  pageup: "\x1b[5~",
  pagedown: "\x1b[6~",
};

/** What a terminal sends for a named key. Any other text is typed as it is. */
export function encodeKey(key) {
  if (BYTES[key]) return BYTES[key];

  // Ctrl+A is byte 1, Ctrl+B is byte 2, and so on.
  if (/^ctrl\+.$/.test(key)) return String.fromCharCode(key.charCodeAt(5) - 96);

  return key;
}

export const encodePaste = (text) => `\x1b[200~${text}\x1b[201~`;

/** The row of a list that names this item. */
export const findScreenRow = (screen, name) =>
  screen.split("\n").find(
    (line) =>
      /^[> ][^A-Za-z]{2}/.test(line) &&
      line
        .slice(3)
        .replace(/^(?:new|changed) /, "")
        .startsWith(`${name} `),
  ) ?? "";

/** The screen without the sides of a panel's box. */
export const removeBoxSides = (screen) => screen.replace(/^│(.*)│$/gm, "$1");

const click = (column, row) => `\x1b[<0;${column + 1};${row + 1}M\x1b[<0;${column + 1};${row + 1}m`;
export const wheel = (direction) => `\x1b[<${direction === "up" ? 64 : 65};5;5M`;

/** A click on the first place where the screen has this text. */
export function clickOn(screen, text) {
  const lines = screen.split("\n");
  const row = lines.findIndex((line) => line.includes(text));
  if (row < 0) throw new Error(`No "${text}" in:\n${screen}`);
  return click(lines[row].indexOf(text), row);
}
