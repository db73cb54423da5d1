import { type ReactElement, useMemo } from "react";
import {
  type ClientStatus,
  clientStatuses,
  NO_CLIENTS,
  runConnect,
  runDisconnect,
  statusSummary,
} from "../../src/hosts/tui/connect.ts";
import type { RouteOf } from "../../src/hosts/tui/store/routes.ts";
import { type Line, tildePath, toned } from "../../src/shared/text.ts";
import { useHome, useScene, useSurroundings } from "../context.ts";
import { Consent, MenuPanel } from "../parts/MenuPanel.tsx";
import { diffLines } from "../views/details.ts";

function previewOf(status: ClientStatus | undefined, home: string): Line[] {
  if (!status) return [];
  if (status.state === "blocked") return [[toned("bad", tildePath(status.problem, home))]];
  return [
    ...(status.servers.length > 0 ? [`Its own servers: ${status.servers.join(", ")}`] : []),
    [toned("dim", tildePath(status.path, home))],
  ];
}

export function ClientPicker(): ReactElement {
  const { manager } = useSurroundings().controller;
  const home = useHome();
  // Other clients' files are not in the store. They are read again when what we would write there may have changed.
  const inputs = useScene(({ state }) => ({
    changes: state.changes,
    entries: [...state.servers.values()].map(({ raw, keys, trusted }) => [raw, keys, trusted]),
  }));
  const statuses = useMemo(() => inputs && clientStatuses(manager), [manager, inputs]);
  return (
    <MenuPanel
      title="Connect other clients"
      body={[
        statuses.length > 0
          ? "A connected client gets all your servers, keys and rules through one entry. You see each change first."
          : NO_CLIENTS,
      ]}
      options={statuses.map((status) => ({
        value: status.id,
        label: status.name,
        detail: statusSummary(status),
      }))}
      preview={(value) =>
        previewOf(
          statuses.find(({ id }) => id === value),
          home,
        )
      }
      enter="connect"
      staysOpen
      keys={{
        D: {
          label: "disconnect",
          run: (context, { value }) => value && runDisconnect(context, value),
        },
      }}
      onPick={(context, { value }) => value && runConnect(context, value)}
    />
  );
}

export function ConnectStep({
  question,
  yes,
  lines,
  changes,
}: RouteOf<"connect-step">): ReactElement {
  const home = useHome();
  const diffs = changes.flatMap(({ path, diff }) => [tildePath(path, home), ...diffLines(diff)]);
  return <Consent title={question} body={[...lines, ...diffs]} yes={yes} no="No" />;
}
