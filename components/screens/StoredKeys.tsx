import type { ReactElement } from "react";
import { describeTarget } from "../../src/config/describe.ts";
import type { Context } from "../../src/hosts/tui/context.ts";
import type { Picked } from "../../src/hosts/tui/controls.ts";
import { save } from "../../src/hosts/tui/save.ts";
import {
  askForKey,
  deleteKey,
  literalKeysOf,
  storeKey,
  type Variable,
  variablesOf,
} from "../../src/hosts/tui/secrets.ts";
import type { RouteOf } from "../../src/hosts/tui/store/routes.ts";
import type { Option } from "../../src/shared/dialog.ts";
import { plural } from "../../src/shared/text.ts";
import { useServer, useSurroundings } from "../context.ts";
import { FormPanel } from "../parts/FormPanel.tsx";
import { Consent, MenuPanel } from "../parts/MenuPanel.tsx";
import { Gone, PagePanel } from "../parts/PagePanel.tsx";

const FROM: Record<Variable["from"], string> = {
  store: "stored",
  environment: "from the environment",
  nowhere: "not set",
};
/** No variable can have this name. */
const MOVE = "(move)";

export function StoredKeys({ server: name }: RouteOf<"stored-keys">): ReactElement {
  const server = useServer(name);
  const { env } = useSurroundings().controller.manager.places;
  if (!server) return <Gone name={name} />;
  const [variables, literal] = [variablesOf(server, env), literalKeysOf(server)];
  const title = `Keys of ${name}`;
  const moving = {
    value: MOVE,
    label: `Move ${plural(literal.length, "secret")} out of the file`,
    detail: `as ${literal.join(", ")}`,
  };
  const options: Option[] = [
    ...(literal.length > 0 ? [moving] : []),
    ...variables.map(({ name, from, isUsed }) => ({
      value: name,
      label: name,
      detail: isUsed ? FROM[from] : "stored, and not used",
    })),
  ];
  if (options.length === 0)
    return (
      <PagePanel
        title={title}
        body={[
          "Its entry has no ${VARIABLE} and no secret. A key that you type into Edit is stored, and shows here.",
        ]}
      />
    );
  const onPick = (context: Context, { value }: Picked): unknown =>
    value === MOVE
      ? save(context, (editor) => editor.moveSecrets([server]))
      : askForKey(context, name, value);
  const remove = ({ open, say }: Context, { value }: Picked): unknown =>
    variables.some((each) => each.name === value && each.isStored)
      ? open({ kind: "delete-key", server: name, name: value })
      : say("That is not a stored key", "warn");
  return (
    <MenuPanel
      title={title}
      body={["A stored key fills ${NAME} for this server alone, in every terminal."]}
      options={options}
      enter="store"
      staysOpen
      keys={{ D: { label: "delete", run: remove } }}
      onPick={onPick}
    />
  );
}

export function KeyForm(route: RouteOf<"key">): ReactElement {
  const server = useServer(route.server);
  if (!server) return <Gone name={route.server} />;
  return (
    <FormPanel
      title={`Enter ${route.name} for ${route.server}`}
      body={[`It goes only to ${describeTarget(server)}`]}
      fields={[{ name: "value", label: route.name, kind: "text", required: true, secret: true }]}
      enter="store and connect"
      onSubmit={(context, { value = "" }) => storeKey(context, route, value)}
    />
  );
}

export function DeleteKey({ server, name }: RouteOf<"delete-key">): ReactElement {
  const isStored = useServer(server)?.keys?.some((key) => key.name === name);
  if (!isStored) return <Gone name={name} />;
  return (
    <Consent
      title={`Delete ${name} of ${server}?`}
      body={["This can't be undone."]}
      yes="Delete it"
      onYes={(context) => deleteKey(context, server, name)}
    />
  );
}
