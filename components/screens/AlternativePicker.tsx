import type { ReactElement } from "react";
import { describeTarget } from "../../src/config/describe.ts";
import type { RouteOf } from "../../src/hosts/tui/store/routes.ts";
import { type Line, toned } from "../../src/shared/text.ts";
import { MenuPanel } from "../parts/MenuPanel.tsx";
import { useServerNames } from "./AddForm.tsx";
import { previewOf } from "./SnippetForm.tsx";

/** A snippet gave several ways to add a server, and the user takes one. */
export function AlternativePicker({ alternatives }: RouteOf<"alternatives">): ReactElement {
  const taken = useServerNames();
  const preview = (value: string): Line[] =>
    (alternatives[Number(value)] ?? []).flatMap((server) => [
      ...(taken.includes(server.name)
        ? [[toned("warn", `There is a ${server.name} already.`)]]
        : []),
      ...previewOf(server),
    ]);
  return (
    <MenuPanel
      title="Add which of these?"
      options={alternatives.map((servers, at) => ({
        value: String(at),
        label: servers.map(({ name }) => name).join(", "),
        detail: servers.map(({ entry }) => describeTarget({ raw: entry })).join(" · "),
      }))}
      preview={preview}
      onPick={({ screen, open }, { value }) => {
        screen?.close();
        open({ kind: "snippet", pasted: alternatives[Number(value)] ?? [] });
      }}
    />
  );
}
