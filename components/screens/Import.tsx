import type { ReactElement } from "react";
import {
  createCandidateOption,
  listDefaultTicks,
  previewCandidate,
  selectLiveCandidates,
} from "../../src/hosts/tui/store/import-screen.ts";
import type { ScreenRoute } from "../../src/hosts/tui/store/routes.ts";
import { withTone } from "../../src/shared/text.ts";
import { useHome, useSelector } from "../context.ts";
import { ConsentPanel, MenuPanel } from "../parts/MenuPanel.tsx";

export function ImportPicker(route: ScreenRoute<"import">): ReactElement {
  const home = useHome();
  const candidates = useSelector(({ state }) => selectLiveCandidates(state, route.candidates));

  return (
    <MenuPanel
      isFull
      title="Import from other clients"
      body={[
        "Their files are only read, and nothing is started.",
        ...route.problems.map((text) => [withTone("bad", text)]),
      ]}
      options={candidates.map(createCandidateOption)}
      ticked={listDefaultTicks(candidates)}
      preview={(value) => previewCandidate(candidates[Number(value)], home)}
      enter="import"
    />
  );
}

export function BuiltInConsent(): ReactElement {
  const body = [
    'mcp-manager replaces it either way, but Pi warns at every start. This adds "-builtin:mcp" to the extensions in your settings.json.',
  ];

  return (
    <ConsentPanel
      title="Turn off Pi's built-in MCP support?"
      body={body}
      yes="Turn it off"
      no="Leave it"
    />
  );
}
