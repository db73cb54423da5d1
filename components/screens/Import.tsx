import type { ReactElement } from "react";
import { describeSurroundings, describeTarget } from "../../src/config/describe.ts";
import { type Candidate, canImport, isPickedByDefault } from "../../src/config/incoming.ts";
import { candidateRules, candidateSummary } from "../../src/hosts/tui/import.ts";
import type { RouteOf } from "../../src/hosts/tui/store/routes.ts";
import { type Line, tildePath, toned } from "../../src/shared/text.ts";
import { useHome, useScene } from "../context.ts";
import { Consent, MenuPanel } from "../parts/MenuPanel.tsx";

function previewOf(candidate: Candidate, home: string): Line[] {
  const { path, notes, entry: raw } = candidate;
  return [
    describeTarget({ raw }),
    ...notes.map((note) => [toned("warn", note)]),
    ...candidateRules(candidate),
    ...describeSurroundings({ raw }),
    [toned("dim", `From ${tildePath(path, home)}`)],
  ];
}

export function ImportPicker({ candidates: found, problems }: RouteOf<"import">): ReactElement {
  const home = useHome();
  // Each was given a free name. If that is taken now, something else has added the server.
  const candidates = useScene(({ state }) =>
    found.map((each): Candidate => {
      const source = state.servers.get(each.name)?.origin.source;
      // A server may shadow one in another file, or be shadowed by it.
      const isInItsFile = source?.isReadByPi && source.overrides === each.toProject;
      return canImport(each) && each.status !== "stricter" && isInItsFile
        ? { ...each, status: "present", notes: [`There is a "${each.name}" now`] }
        : each;
    }),
  );
  return (
    <MenuPanel
      isFull
      title="Import from other clients"
      body={[
        "Their files are only read, and nothing is started.",
        ...problems.map((text) => [toned("bad", text)]),
      ]}
      options={candidates.map((each, at) => ({
        value: String(at),
        label: each.name,
        detail: candidateSummary(each),
        unavailable: canImport(each) ? undefined : each.notes[0],
      }))}
      ticked={candidates.flatMap((each, at) => (isPickedByDefault(each) ? String(at) : []))}
      preview={(value) => previewOf(candidates[Number(value)] as Candidate, home)}
      enter="import"
    />
  );
}

export function BuiltInConsent(): ReactElement {
  const body = [
    'mcp-manager replaces it either way, but Pi warns at every start. This adds "-builtin:mcp" to the extensions in your settings.json.',
  ];
  return (
    <Consent
      title="Turn off Pi's built-in MCP support?"
      body={body}
      yes="Turn it off"
      no="Leave it"
    />
  );
}
