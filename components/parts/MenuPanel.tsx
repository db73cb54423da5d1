import { type ReactElement, useRef } from "react";
import { type CommandContext, keyLabel } from "../../src/hosts/tui/context.ts";
import {
  type MenuControls,
  type Picked,
  selectMenuState,
  treatsLettersAsCommands,
} from "../../src/hosts/tui/controls.ts";
import type { Hint } from "../../src/hosts/tui/selectors/footer.ts";
import type { Area } from "../../src/hosts/tui/selectors/shapes.ts";
import type { OpenScreen } from "../../src/hosts/tui/store/routes.ts";
import type { Option } from "../../src/shared/dialog.ts";
import { measureWidth, pad, wrap } from "../../src/shared/layout.ts";
import { type Line, toPlainText, withTone } from "../../src/shared/text.ts";
import { useAppEnvironment, useOpenScreen } from "../context.ts";
import { listKeyHints } from "./Footer.tsx";
import { Lines } from "./Lines.tsx";
import { Panel, type PanelContent } from "./Panel.tsx";
import { scrollToCursor } from "./scroll.ts";
import { drawDivider, drawTextInput, indentLines } from "./spans.ts";

interface Props extends PanelContent, Omit<MenuControls, "kind" | "body"> {
  /** What Enter does, for the key line. */
  enter?: string;
  /** Shown under the options, for the one with the cursor. */
  preview?(value: string): Line[];
}

const PREVIEW_ROWS = 5;
/** A searchable list may scroll, so it needs only this many rows. */
const SEARCH_ROWS = 8;

const GUARDED_HINTS: Hint[] = [
  ["↑↓", "choose an answer"],
  ["escape", "cancel"],
];

function listMenuHints(open: OpenScreen, menu: Props): Hint[] {
  if (open.guard) return GUARDED_HINTS;

  const hints: Hint[] = [["enter", menu.enter ?? "choose"], ...listKeyHints(menu.keys)];
  const copyKey = treatsLettersAsCommands(open, { ...menu, kind: "menu" }) ? "y" : "ctrl+x";

  if (menu.ticked) hints.push(["space", "tick"], ["*", "all"]);
  if (menu.copy) hints.push([copyKey, "copy"]);
  hints.push(["escape", menu.isConsent ? "cancel" : "back"]);

  return hints;
}

/** `ticked` is undefined unless the menu is a checklist. */
function drawCheckbox({ value, unavailable }: Option, ticked: string[] | undefined): string {
  if (!ticked) return "";
  if (unavailable) return "    ";

  return ticked.includes(value) ? "[x] " : "[ ] ";
}

function drawOptions(
  options: readonly Option[],
  { cursor, ticked }: { cursor: string; ticked: string[] | undefined },
  width: number,
): Line[] {
  const widestKey = Math.max(0, ...options.map(({ key = "" }) => measureWidth(keyLabel(key))));
  const widestLabel = Math.max(0, ...options.map(({ label }) => measureWidth(label)));
  const keyWidth = widestKey > 0 ? widestKey + 2 : 0;
  const labelColumn = Math.min(widestLabel, Math.floor(width * 0.4));

  return options.map((option) => {
    const { label, key = "", unavailable } = option;
    const detail = option.detail ?? unavailable;
    const labelWidth = Math.max(measureWidth(label), detail ? labelColumn : 0);
    const spans = [
      drawCheckbox(option, ticked),
      ...pad([withTone("accent", keyLabel(key))], keyWidth),
      ...pad([withTone(unavailable ? "dim" : undefined, label)], labelWidth),
      withTone("dim", detail ? `  ${detail}` : ""),
    ];

    if (option.value !== cursor) return ["  ", ...spans];

    return [withTone("selected", toPlainText(pad(["> ", ...spans], width)))];
  });
}

function drawPreview(preview: Line[] | undefined, { width, height }: Area): Line[] {
  if (!preview) return [];

  const rows = preview.slice(0, height).flatMap((line) => wrap(line, width - 2));

  return [drawDivider("", width), ...indentLines(rows)];
}

function Options({ menu, width, height }: Area & { menu: Props }): ReactElement {
  const { controller } = useAppEnvironment();
  const open = useOpenScreen();
  const firstShown = useRef(0);
  const { options, index, value, ticked } = selectMenuState(open, menu);

  const { query } = open;
  const searchLine = [withTone("accent", " / "), ...drawTextInput(query, query.length, width - 4)];
  const gap = menu.body?.length && height > options.length ? [""] : [];
  const above: Line[] = menu.searchable ? [searchLine] : gap;

  const preview = options.length > 0 ? menu.preview?.(value) : undefined;
  const previewRows = preview ? Math.min(PREVIEW_ROWS, Math.floor(height / 2)) : 0;

  const maxRows = Math.min(options.length, Math.max(1, height - above.length - previewRows));
  firstShown.current = scrollToCursor(firstShown.current, options.length, index, maxRows);
  const shown = options.slice(firstShown.current, firstShown.current + maxRows);

  const hasNoMatch = menu.searchable && !menu.isRanked && options.length === 0;
  const rows = hasNoMatch
    ? [[withTone("dim", "   Nothing matches")]]
    : drawOptions(shown, { cursor: value, ticked: menu.ticked ? ticked : undefined }, width);

  const onClick = (row: number): void => {
    const option = shown[row - above.length];
    if (option) controller.clickScreen(open.id, option.value);
  };

  return (
    <Lines
      lines={[...above, ...rows, ...drawPreview(preview, { width, height })]}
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

  const rowsAbove = searchable || body?.length ? 1 : 0;
  const rowsBelow = preview && options.length > 0 ? PREVIEW_ROWS : 0;
  const fewestOptions = searchable ? Math.min(options.length, SEARCH_ROWS) : options.length;
  const controlRows = {
    preferred: rowsAbove + Math.max(1, options.length) + rowsBelow,
    minimum: rowsAbove + fewestOptions + rowsBelow,
  };

  return (
    <Panel
      {...{ title, body, isFull, controlRows }}
      hints={listMenuHints(open, menu)}
      controls={(bodyRows) => ({ ...menu, kind: "menu", body: bodyRows })}
    >
      {(area) => <Options {...area} menu={menu} />}
    </Panel>
  );
}

interface ConsentProps extends PanelContent {
  yes: string;
  no?: string;
  onYes?(context: CommandContext): unknown;
}

/** A yes or a no. The cursor starts on the no, so that an Enter meant for something else approves nothing. */
export function ConsentPanel({
  yes,
  no = "Cancel",
  onYes,
  ...content
}: ConsentProps): ReactElement {
  const options = [
    { value: "no", label: no },
    { value: "yes", label: yes },
  ];
  const onPick = (context: CommandContext, { value }: Picked): unknown =>
    value === "yes" ? onYes?.(context) : undefined;

  return <MenuPanel {...content} isConsent options={options} onPick={onPick} />;
}
