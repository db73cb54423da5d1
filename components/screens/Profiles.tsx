import type { ReactElement } from "react";
import { ALL } from "../../src/config/profile.ts";
import { isActive } from "../../src/config/server.ts";
import type { Context } from "../../src/hosts/tui/context.ts";
import type { Picked } from "../../src/hosts/tui/controls.ts";
import { save } from "../../src/hosts/tui/save.ts";
import { switchProfile } from "../../src/hosts/tui/session.ts";
import type { RouteOf } from "../../src/hosts/tui/store/routes.ts";
import type { Option } from "../../src/shared/dialog.ts";
import type { Values } from "../../src/shared/form.ts";
import { plural, toned } from "../../src/shared/text.ts";
import { useScene } from "../context.ts";
import { FormPanel } from "../parts/FormPanel.tsx";
import { MenuPanel } from "../parts/MenuPanel.tsx";

/** No profile can have this name. */
const SAVE = "";

export function ProfileChooser(): ReactElement {
  const { profiles, current, servers, areMarked } = useScene(({ state, ui }) => {
    const areMarked = ui.view === "servers" && ui.marks.size > 0;
    const chosen = [...state.servers.values()].filter((server) =>
      areMarked ? ui.marks.has(server.name) : isActive(server),
    );
    return {
      profiles: state.profiles,
      current: state.profile.name,
      servers: chosen.map(({ name }) => name),
      areMarked,
    };
  });
  const options: Option[] = [
    { value: ALL, label: ALL, detail: "every server that is on" },
    ...profiles.map(({ name, items, problem }) => ({
      value: name,
      label: name,
      detail: problem ? undefined : items.join(", ") || "no servers",
      unavailable: problem?.summary,
    })),
    {
      value: SAVE,
      label: "Save as a profile…",
      detail: `the ${plural(servers.length, areMarked ? "marked server" : "server")}${areMarked ? "" : " in use"}`,
      unavailable: servers.length > 0 ? undefined : "Mark some servers first",
    },
  ];
  const onPick = (context: Context, { value }: Picked): unknown =>
    value === SAVE
      ? context.open({ kind: "save-profile", servers })
      : switchProfile(context, value);
  return (
    <MenuPanel
      title={`Profile of this session: ${current}`}
      body={["Other sessions keep theirs. What is off, hidden or asking stays so."]}
      options={options}
      initial={areMarked ? SAVE : current}
      onPick={onPick}
    />
  );
}

export function ProfileForm({ servers }: RouteOf<"save-profile">): ReactElement {
  const profiles = useScene(({ state }) => state.profiles);
  // A server that this session uses only part of stays so.
  const items = useScene(({ state }) =>
    servers.flatMap((name) => {
      const parts = state.profile.uses.flatMap((use) =>
        use.servers.filter(({ server }) => server === name),
      );
      return parts.length === 0 || parts.some(({ tools }) => tools === "*")
        ? name
        : parts.map(({ tools }) => `${name}/${tools}`);
    }),
  );
  const replaced = ({ name = "" }: Values): string[] | undefined =>
    profiles.find((each) => each.name === name.trim())?.items;
  const onSubmit = async (context: Context, values: Values): Promise<void> => {
    await save(context, (editor) =>
      editor.saveProfile(values.name?.trim() ?? "", items, replaced(values)),
    );
    context.screen?.close();
    context.set({ marks: new Set() });
  };
  return (
    <FormPanel
      title="Save a profile"
      body={[items.join(", ")]}
      fields={[{ name: "name", label: "Name", kind: "text", required: true }]}
      preview={(values) =>
        replaced(values) ? [[toned("warn", `This replaces: ${replaced(values)?.join(", ")}`)]] : []
      }
      enter="save"
      onSubmit={onSubmit}
    />
  );
}
