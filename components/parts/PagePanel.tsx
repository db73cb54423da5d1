import type { ReactElement } from "react";
import type { PageControls } from "../../src/hosts/tui/controls.ts";
import { withTone } from "../../src/shared/text.ts";
import { listKeyHints } from "./Footer.tsx";

import { Panel, type PanelContent } from "./Panel.tsx";

/** Text to read. It takes the whole window unless `isFull` is false. */
export function PagePanel({
  keys = {},
  copy,
  isFull = true,
  ...content
}: PanelContent & Omit<PageControls, "kind" | "body">): ReactElement {
  const hints = listKeyHints(keys);

  if (copy) hints.push(["y", "copy"]);
  hints.push(["escape", "back"]);
  return (
    <Panel
      {...content}
      isFull={isFull}
      controlRows={{ preferred: 0, minimum: 0 }}
      hints={hints}
      controls={(body) => ({ kind: "page", keys, copy, body })}
    />
  );
}

/** Shown in place of a screen while its server, tool or record is missing or invalid. */
export function MissingPanel({ name }: { name: string }): ReactElement {
  return (
    <PagePanel
      isFull={false}
      title={name}
      body={[[withTone("warn", `${name} is gone or invalid now.`)]]}
    />
  );
}
