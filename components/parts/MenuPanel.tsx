import { type ReactElement, useRef } from "react";
import { type Context, keyLabel } from "../../src/hosts/tui/context.ts";
import { type MenuControls, menuState } from "../../src/hosts/tui/controls.ts";
import { takesLetters } from "../../src/hosts/tui/screen-keys.ts";
import type { OpenScreen } from "../../src/hosts/tui/store/routes.ts";
import type { Option } from "../../src/shared/dialog.ts";
import { pad, widthOf, wrap } from "../../src/shared/layout.ts";
import { type Line, plain, toned } from "../../src/shared/text.ts";
import { useOpenScreen, useSurroundings } from "../context.ts";
import { type Area, windowStart } from "./area.ts";
import type { Hint } from "./Footer.tsx";
import { Lines } from "./Lines.tsx";
import { type Framing, Panel } from "./Panel.tsx";
import { indented, rule, typingSpans } from "./spans.ts";

interface Props extends Framing, Omit<MenuControls, "kind" | "body"> {
  /** What Enter does, for the key line. */
  enter?: string;
  /** Shown under the options, for the one with the cursor. */
  preview?(value: string): Line[];
}

const PREVIEW_ROWS = 5;
/** A list that is searched need not be seen whole. */
const SEARCH_ROWS = 8;

function hintsFor(
  open: OpenScreen,
  { enter = "choose", keys = {}, ticked, copy, ...menu }: Props,
): Hint[] {
  if (open.guard)
    return [
      ["↑↓", "choose an answer"],
      ["escape", "cancel"],
    ];
  const hints: (Hint | false)[] = [
    ["enter", enter],
    ...Object.entries(keys).map(([key, { label }]): Hint => [key, label]),
    ticked !== undefined && ["space", "tick"],
    ticked !== undefined && ["*", "all"],
    Boolean(copy) && [takesLetters(open, { ...menu, kind: "menu" }) ? "y" : "ctrl+x", "copy"],
    ["escape", menu.isConsent ? "cancel" : "back"],
  ];
  return hints.filter((hint) => hint !== false);
}

function Options({ menu, width, height }: Area & { menu: Props }): ReactElement {
  const { controller } = useSurroundings();
  const open = useOpenScreen();
  const first = useRef(0);
  const { options, index, value, ticked } = menuState(open, menu);
  const search: Line = [
    toned("accent", " / "),
    ...typingSpans(open.query, open.query.length, width - 4),
  ];
  const gap = menu.body?.length && height > options.length ? [""] : [];
  const top = menu.searchable ? [search] : gap;
  const preview = options.length > 0 ? menu.preview?.(value) : undefined;
  const room = Math.min(
    options.length,
    Math.max(1, height - top.length - (preview ? Math.min(PREVIEW_ROWS, height >> 1) : 0)),
  );
  first.current = windowStart(first.current, options.length, index, room);
  const shown = options.slice(first.current, first.current + room);

  const widest = (text: (option: Option) => string): number =>
    Math.max(0, ...shown.map((option) => widthOf(text(option))));
  const [keyWidth, labelWidth] = [
    widest(({ key = "" }) => keyLabel(key)),
    widest(({ label }) => label),
  ];
  const tickOf = (option: Option): string =>
    option.unavailable ? "    " : ticked.includes(option.value) ? "[x] " : "[ ] ";
  const rows = shown.map((option): Line => {
    const { label, key = "", detail, unavailable } = option;
    const about = detail ?? unavailable ?? "";
    const spans = [
      menu.ticked ? tickOf(option) : "",
      ...pad([toned("accent", keyLabel(key))], keyWidth && keyWidth + 2),
      ...pad(
        [toned(unavailable ? "dim" : undefined, label)],
        Math.max(widthOf(label), about ? Math.min(labelWidth, Math.floor(width * 0.4)) : 0),
      ),
      toned("dim", about && `  ${about}`),
    ];
    return option.value === value
      ? [toned("selected", plain(pad(["> ", ...spans], width)))]
      : ["  ", ...spans];
  });
  const below = preview
    ? [
        rule("", width),
        ...indented(preview.slice(0, height).flatMap((line) => wrap(line, width - 2))),
      ]
    : [];
  const none =
    menu.searchable && !menu.isRanked && options.length === 0
      ? [[toned("dim", "   Nothing matches")]]
      : [];
  const onClick = (row: number): void => {
    const option = shown[row - top.length];
    if (option) controller.clickIn(open.id, option.value);
  };
  return (
    <Lines
      lines={[...top, ...rows, ...none, ...below]}
      width={width}
      height={height}
      onClick={onClick}
    />
  );
}

/** A list of options to pick from or to tick. */
export function MenuPanel(menu: Props): ReactElement {
  const { title, body, isFull, options, searchable, preview } = menu;
  const open = useOpenScreen();
  const around =
    (searchable || body?.length ? 1 : 0) + (preview && options.length > 0 ? PREVIEW_ROWS : 0);
  const least = around + (searchable ? Math.min(options.length, SEARCH_ROWS) : options.length);
  return (
    <Panel
      {...{ title, body, isFull }}
      controlRows={{ wanted: around + Math.max(1, options.length), least }}
      hints={hintsFor(open, menu)}
      controls={(shown) => ({ ...menu, kind: "menu", body: shown })}
    >
      {(area) => <Options {...area} menu={menu} />}
    </Panel>
  );
}

/** A yes or a no. The cursor starts on the no, so that an Enter meant for something else approves nothing. */
export function Consent({
  yes,
  no = "Cancel",
  onYes,
  ...framing
}: Framing & { yes: string; no?: string; onYes?(context: Context): unknown }): ReactElement {
  const options = [
    { value: "no", label: no },
    { value: "yes", label: yes },
  ];
  return (
    <MenuPanel
      {...framing}
      isConsent
      options={options}
      onPick={(context, { value }) => value === "yes" && onYes?.(context)}
    />
  );
}
