// The build gives Ink this in place of string-width, which would segment every row of every frame.
import { stripVTControlCharacters } from "node:util";
import { measureWidth } from "../../src/shared/layout.ts";

export default function inkWidth(text: string): number {
  return measureWidth(text.includes("\x1b") ? stripVTControlCharacters(text) : text);
}
