import type { ReactElement } from "react";
import type { PageControls } from "../../src/hosts/tui/controls.ts";
import { toned } from "../../src/shared/text.ts";
import type { Hint } from "./Footer.tsx";
import { type Framing, Panel } from "./Panel.tsx";

/** Text to read. It takes the whole window unless it says otherwise. */
export function PagePanel({
  keys = {},
  copy,
  isFull = true,
  ...framing
}: Framing & Omit<PageControls, "kind" | "body">): ReactElement {
  const hints: Hint[] = [
    ...Object.entries(keys).map(([key, { label }]): Hint => [key, label]),
    ...(copy ? [["y", "copy"] as Hint] : []),
    ["escape", "back"],
  ];
  return (
    <Panel
      {...framing}
      isFull={isFull}
      controlRows={{ wanted: 0, least: 0 }}
      hints={hints}
      controls={(body) => ({ kind: "page", keys, copy, body })}
    />
  );
}

/** Stands in for a screen whose subject has gone, or can't be read, for as long as that lasts. */
export function Gone({ name }: { name: string }): ReactElement {
  return (
    <PagePanel
      isFull={false}
      title={name}
      body={[[toned("warn", `${name} is gone or invalid now.`)]]}
    />
  );
}
