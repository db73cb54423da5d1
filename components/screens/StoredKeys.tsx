import type { ReactElement } from "react";
import type { CommandContext } from "../../src/hosts/tui/context.ts";
import type { Picked } from "../../src/hosts/tui/controls.ts";
import { save } from "../../src/hosts/tui/save.ts";
import { askForKey, deleteKey, storeInputs, storeKey } from "../../src/hosts/tui/secrets.ts";
import {
  hasStoredKey,
  MOVE_SECRETS_OPTION,
  selectInputsForm,
  selectKeyOptions,
  selectKeyRecipient,
} from "../../src/hosts/tui/selectors/stored-keys.ts";
import type { ScreenRoute } from "../../src/hosts/tui/store/routes.ts";
import { useAppEnvironment, useSelector, useServer } from "../context.ts";
import { FormPanel } from "../parts/FormPanel.tsx";
import { ConsentPanel, MenuPanel } from "../parts/MenuPanel.tsx";
import { MissingPanel, PagePanel } from "../parts/PagePanel.tsx";

const NO_KEYS =
  "This server's entry has no ${VARIABLE} and no secret. A key that you type into the Edit form is stored, and shows here.";

export function StoredKeys({ server: name }: ScreenRoute<"stored-keys">): ReactElement {
  const server = useServer(name);
  const { env } = useAppEnvironment().controller.manager.places;
  if (!server) return <MissingPanel name={name} />;

  const title = `Keys of ${name}`;
  const options = selectKeyOptions(server, env);
  if (options.length === 0) return <PagePanel title={title} body={[NO_KEYS]} />;

  const onPick = (context: CommandContext, { value }: Picked): unknown =>
    value === MOVE_SECRETS_OPTION
      ? save(context, (editor) => editor.moveSecrets([server]))
      : askForKey(context, name, value);

  const askToDelete = ({ open, showMessage }: CommandContext, { value }: Picked): void => {
    if (hasStoredKey(server, value)) open({ kind: "delete-key", server: name, name: value });
    else showMessage("That is not a stored key", "warn");
  };

  return (
    <MenuPanel
      title={title}
      body={["A stored key fills ${NAME} for this server alone, in every terminal."]}
      options={options}
      enter="store"
      staysOpen
      keys={{ D: { label: "delete", run: askToDelete } }}
      onPick={onPick}
    />
  );
}

export function KeyForm(route: ScreenRoute<"key">): ReactElement {
  const server = useServer(route.server);
  if (!server) return <MissingPanel name={route.server} />;

  return (
    <FormPanel
      title={`Enter ${route.name} for ${route.server}`}
      body={[selectKeyRecipient(server)]}
      fields={[{ name: "value", label: route.name, kind: "text", required: true, secret: true }]}
      enter="store and connect"
      onSubmit={(context, { value = "" }) => storeKey(context, route, value)}
    />
  );
}

export function InputsForm({ meantFor }: ScreenRoute<"inputs">): ReactElement {
  const { body, fields } = useSelector(({ state }) =>
    selectInputsForm(state, Object.keys(meantFor)),
  );
  const title = "Keys and values for this project";
  if (fields.length === 0)
    return <PagePanel isFull={false} title={title} body={["Nothing is missing now."]} />;

  return (
    <FormPanel
      title={title}
      body={body}
      fields={fields}
      enter="store and connect"
      onSubmit={(context, values) => storeInputs(context, meantFor, values)}
    />
  );
}

export function DeleteKey({ server, name }: ScreenRoute<"delete-key">): ReactElement {
  const isStored = hasStoredKey(useServer(server), name);
  if (!isStored) return <MissingPanel name={name} />;

  return (
    <ConsentPanel
      title={`Delete ${name} of ${server}?`}
      body={["This can't be undone."]}
      yes="Delete it"
      onYes={(context) => deleteKey(context, server, name)}
    />
  );
}
