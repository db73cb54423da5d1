import { type ReactElement, useEffect } from "react";
import type { Action, CommandContext } from "../../src/hosts/tui/context.ts";
import type { Picked } from "../../src/hosts/tui/controls.ts";
import { submitFlowForm } from "../../src/hosts/tui/flow-form.ts";
import type { ScreenRoute } from "../../src/hosts/tui/store/routes.ts";
import {
  listOfferFields,
  selectChangedWarning,
  selectMissingLookups,
  selectTrialStatus,
  selectVersionRows,
} from "../../src/hosts/tui/store/version-screens.ts";
import { withTone } from "../../src/shared/text.ts";
import { useAppEnvironment, useOpenScreen, useSelector } from "../context.ts";
import { FormPanel } from "../parts/FormPanel.tsx";
import { ConsentPanel, MenuPanel } from "../parts/MenuPanel.tsx";
import { PagePanel } from "../parts/PagePanel.tsx";

const loadCommands = () => import("../../src/hosts/tui/versions.ts");

async function pinPicked(context: CommandContext, { value }: Picked): Promise<void> {
  if (value) await (await loadCommands()).runPin(context, context.manager.server(value));
}

async function updatePicked(context: CommandContext, { value }: Picked): Promise<void> {
  if (value) await (await loadCommands()).runUpdate(context, context.manager.server(value));
}

const lookUpMissing: Action = async (context) =>
  (await loadCommands()).lookUpShownVersions(context, { isAgain: false });

const lookUpAgain: Action = async (context) =>
  (await loadCommands()).lookUpShownVersions(context, { isAgain: true });

/** npm and the registry are asked only while this screen is open. */
export function Versions({ server }: ScreenRoute<"versions">): ReactElement {
  const { controller } = useAppEnvironment();
  const screen = useOpenScreen();
  const rows = useSelector(({ state }) => selectVersionRows(state));
  const missingLookups = useSelector(({ state }) => selectMissingLookups(state));

  useEffect(() => {
    if (missingLookups) void controller.run({ run: lookUpMissing }, screen);
  }, [missingLookups]);

  return (
    <MenuPanel
      staysOpen
      title="Versions"
      body={["An unpinned server can change at any start."]}
      options={rows.map(({ option }) => option)}
      initial={server}
      preview={(value) => rows.find(({ option }) => option.value === value)?.preview ?? []}
      enter="update"
      keys={{ p: { label: "pin", run: pinPicked }, r: { label: "ask again", run: lookUpAgain } }}
      onPick={updatePicked}
    />
  );
}

export function UpdateAnswers(route: ScreenRoute<"update-answers">): ReactElement {
  const { server, offer } = route;
  const warning = useSelector(({ state }) => selectChangedWarning(state, route));

  return (
    <FormPanel
      title={`${server} ${offer.to} asks for more`}
      body={warning}
      fields={listOfferFields(offer)}
      enter="go on"
      onSubmit={submitFlowForm}
    />
  );
}

export function UpdateConsent(route: ScreenRoute<"update">): ReactElement {
  const { server, from, to, runs } = route;
  const warning = useSelector(({ state }) => selectChangedWarning(state, route));
  const note = `It gets ${server}'s keys, and ${from} is stopped meanwhile. Nothing is saved yet.`;

  return (
    <ConsentPanel
      title={`Start ${server} ${to} once, to see what changes?`}
      body={[...warning, ...runs, [withTone("dim", note)]]}
      yes="Start it"
    />
  );
}

export function Trial(route: ScreenRoute<"trial">): ReactElement {
  const { server, from, to, outcome } = route;
  const title = `${server} ${from} → ${to}`;
  const body = useSelector(({ state }) => [
    ...selectChangedWarning(state, route),
    ...selectTrialStatus(state, route),
  ]);

  if (outcome && "changes" in outcome)
    return <ConsentPanel title={title} body={body} no={`Stay at ${from}`} yes={`Save ${to}`} />;

  return <PagePanel isFull={false} title={title} body={body} />;
}
