import type { ReactElement } from "react";
import { keyLabel } from "../../src/commands/context.ts";
import { shownOptions } from "../../src/commands/dialog-layout.ts";
import type { Menu, Option } from "../../src/model/dialog.ts";
import { pad, widthOf, wrap } from "../../src/model/layout.ts";
import { type Line, plain, toned } from "../../src/model/text.ts";
import type { OpenDialog } from "../../src/store/ui.ts";
import { Lines } from "../parts/Lines.tsx";
import type { Area } from "../parts/Split.tsx";
import { indented, rule, typingSpans } from "../parts/spans.ts";
import { useWindow } from "../parts/useWindow.ts";

export function MenuOptions({
  open,
  menu,
  width,
  height,
}: Area & { open: OpenDialog; menu: Menu }): ReactElement {
  const { query, index, ticked } = open;
  const options = shownOptions(menu, query);
  const top: Line[] = menu.searchable
    ? [[toned("accent", " / "), ...typingSpans(query, query.length, width - 4)]]
    : height > 2
      ? [""]
      : [];
  const preview = options[index]?.preview;
  const room = Math.min(
    options.length,
    preview ? Math.ceil((height - top.length) * 0.55) : height - top.length,
  );
  const first = useWindow(options.length, index, room);
  const shown = options.slice(first, first + room);

  const widest = (text: (option: Option) => string): number =>
    Math.max(0, ...shown.map((option) => widthOf(text(option))));
  const keyWidth = widest(({ key = "" }) => keyLabel(key));
  const labelWidth = widest(({ label }) => label);
  const rows = shown.map(({ value, label, key = "", detail, unavailable }, at): Line => {
    const about = detail ?? unavailable ?? "";
    const spans = [
      menu.ticked ? (unavailable ? "    " : ticked.includes(value) ? "[x] " : "[ ] ") : "",
      ...pad([toned("accent", keyLabel(key))], keyWidth && keyWidth + 2),
      ...pad(
        [toned(unavailable ? "dim" : undefined, label)],
        about ? Math.min(labelWidth, Math.floor(width * 0.55)) : labelWidth,
      ),
      toned("dim", about && `  ${about}`),
    ];
    return first + at === index ? [toned("selected", `> ${plain(spans)}`)] : ["  ", ...spans];
  });
  const below = preview
    ? [
        rule("", width),
        ...indented(preview.slice(0, height).flatMap((line) => wrap(line, width - 2))),
      ]
    : [];
  const none =
    menu.searchable && options.length === 0 ? [[toned("dim", "   Nothing matches")]] : [];
  return <Lines lines={[...top, ...rows, ...none, ...below]} width={width} height={height} />;
}
