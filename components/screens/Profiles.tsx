import type { ReactElement } from "react";
import type { CommandContext } from "../../src/hosts/tui/context.ts";
import type { Picked } from "../../src/hosts/tui/controls.ts";
import { save } from "../../src/hosts/tui/save.ts";
import {
  REMOVE_PROFILE_OPTION,
  SAVE_PROFILE_OPTION,
  SAVE_USED_OPTION,
  selectProfileMenu,
  toProfileOption,
} from "../../src/hosts/tui/selectors/profiles.ts";
import { switchProfile } from "../../src/hosts/tui/session.ts";
import type { ScreenRoute } from "../../src/hosts/tui/store/routes.ts";
import type { Field, Values } from "../../src/shared/form.ts";
import { type Line, withTone } from "../../src/shared/text.ts";
import { useSelector } from "../context.ts";
import { FormPanel } from "../parts/FormPanel.tsx";
import { MenuPanel } from "../parts/MenuPanel.tsx";

const NAME_FIELD: Field = { name: "name", label: "Name", kind: "text", required: true };

export function ProfileChooser(): ReactElement {
  const { current, options, initial, itemsToSave, usedItems } = useSelector(selectProfileMenu);
  const onPick = (context: CommandContext, { value }: Picked): void => {
    if (value === SAVE_PROFILE_OPTION) context.open({ kind: "save-profile", items: itemsToSave });
    else if (value === SAVE_USED_OPTION) context.open({ kind: "save-profile", items: usedItems });
    else if (value === REMOVE_PROFILE_OPTION) context.open({ kind: "remove-profile" });
    else switchProfile(context, value);
  };

  return (
    <MenuPanel
      title={`Profile of this session: ${current}`}
      body={[
        "A profile limits this session to a saved set of servers and tools. It never turns on a server or lifts a rule. Other sessions are not affected.",
      ]}
      options={options}
      initial={initial}
      onPick={onPick}
    />
  );
}

export function ProfileForm({ items }: ScreenRoute<"save-profile">): ReactElement {
  const profiles = useSelector(({ state }) => state.profiles);

  const findExistingItems = (name: string): string[] | undefined =>
    profiles.find((profile) => profile.name === name.trim())?.items;

  const preview = ({ name = "" }: Values): Line[] => {
    const existing = findExistingItems(name);

    return existing ? [[withTone("warn", `This replaces: ${existing.join(", ")}`)]] : [];
  };

  const onSubmit = async (context: CommandContext, { name = "" }: Values): Promise<void> => {
    await save(context, (editor) =>
      editor.saveProfile(name.trim(), items, findExistingItems(name)),
    );

    context.screen?.close();
    context.setUi({ marks: new Set() });
  };

  return (
    <FormPanel
      title="Save a profile"
      body={[items.join(", ")]}
      fields={[NAME_FIELD]}
      preview={preview}
      enter="save"
      onSubmit={onSubmit}
    />
  );
}

export function ProfileRemover(): ReactElement {
  const profiles = useSelector(({ state }) => state.profiles);

  const onPick = (context: CommandContext, { value: name }: Picked): unknown => {
    const shown = profiles.find((profile) => profile.name === name)?.items;

    return save(context, (editor) => editor.saveProfile(name, undefined, shown));
  };

  return (
    <MenuPanel
      title="Remove a profile"
      options={profiles.map(toProfileOption)}
      enter="remove"
      onPick={onPick}
    />
  );
}
