import { type ReactElement, useEffect } from "react";
import { describeTarget } from "../../src/config/describe.ts";
import {
  describeNewest,
  describeVersion,
  releaseKey,
  releaseOf,
  remarksOn,
  whyNoVersions,
} from "../../src/config/release.ts";
import { blanksOf } from "../../src/hosts/tui/add.ts";
import type { Action, Context } from "../../src/hosts/tui/context.ts";
import type { Picked } from "../../src/hosts/tui/controls.ts";
import type { RouteOf } from "../../src/hosts/tui/store/routes.ts";
import { describeToolChanges } from "../../src/runtime/catalog/tool-changes.ts";
import { lookupOf } from "../../src/runtime/store/store.ts";
import { describeProblem } from "../../src/shared/problem.ts";
import { type Line, toned } from "../../src/shared/text.ts";
import { useOpenScreen, useScene, useSurroundings } from "../context.ts";
import { FormPanel } from "../parts/FormPanel.tsx";
import { Consent, MenuPanel } from "../parts/MenuPanel.tsx";
import { PagePanel } from "../parts/PagePanel.tsx";
import { blankField } from "./SnippetForm.tsx";

const commands = () => import("../../src/hosts/tui/versions.ts");

const take =
  (what: "pin" | "update") =>
  async (context: Context, { value }: Picked): Promise<unknown> =>
    value && (await commands())[what](context, context.manager.server(value));

/** Opening it is what asks npm and the registry. */
export function Versions({ server: first }: RouteOf<"versions">): ReactElement {
  const { controller } = useSurroundings();
  const open = useOpenScreen();
  const rows = useScene(({ state }) =>
    [...state.servers.values()].map((server) => {
      const [release, lookup] = [releaseOf(server), lookupOf(state, server)];
      const facts = release && lookup && [describeVersion(release, lookup), describeNewest(lookup)];
      return {
        option: {
          value: server.name,
          label: server.name,
          detail: facts?.join(" · "),
          unavailable: whyNoVersions(server),
        },
        preview: [
          describeTarget(server),
          ...(lookup ? remarksOn(lookup) : []).map((text) => [toned("warn", text)]),
        ],
        unasked: lookup || whyNoVersions(server) ? [] : [releaseKey(server)],
      };
    }),
  );
  const unasked = rows.flatMap((row) => row.unasked).join();
  const check =
    (isAgain: boolean): Action =>
    async (context) =>
      (await commands()).check(context, isAgain);
  useEffect(() => void (unasked && controller.run({ run: check(false) }, open)), [unasked]);
  return (
    <MenuPanel
      staysOpen
      title="Versions"
      body={["An unpinned server can change at any start."]}
      options={rows.map(({ option }) => option)}
      initial={first}
      preview={(value) => rows.find(({ option }) => option.value === value)?.preview ?? []}
      enter="update"
      keys={{ p: { label: "pin", run: take("pin") }, r: { label: "ask again", run: check(true) } }}
      onPick={take("update")}
    />
  );
}

/** A warning, once the server is no longer the one that the offer was made for. */
function useChanged({ server: name, basis }: { server: string; basis: string }): Line[] {
  const isSame = useScene(({ state }) => {
    const server = state.servers.get(name);
    return server !== undefined && releaseKey(server) === basis;
  });
  return isSame ? [] : [[toned("warn", `${name} was changed meanwhile, so this will be refused.`)]];
}

export function UpdateAnswers(route: RouteOf<"update-answers">): ReactElement {
  const { server, offer } = route;
  const blanks = offer.additions ? blanksOf(offer.additions.pasted) : [];
  return (
    <FormPanel
      title={`${server} ${offer.to} asks for more`}
      body={useChanged(route)}
      fields={blanks.map((blank) => blankField(blank, blank.id))}
      enter="go on"
      onSubmit={async (context, values) =>
        (await commands()).tryUpdate(context, route, ({ id }) => values[id] ?? "")
      }
    />
  );
}

export function UpdateConsent(route: RouteOf<"update">): ReactElement {
  const { server, from, to, runs } = route;
  const body = [
    ...useChanged(route),
    ...runs,
    [
      toned(
        "dim",
        `It gets ${server}'s keys, and ${from} is stopped meanwhile. Nothing is saved yet.`,
      ),
    ],
  ];
  return (
    <Consent
      title={`Start ${server} ${to} once, to see what changes?`}
      body={body}
      yes="Start it"
    />
  );
}

export function Trial(route: RouteOf<"trial">): ReactElement {
  const { server, from, to, outcome } = route;
  const changed = useChanged(route);
  const said = useScene(({ state }) => state.logs.get(server)?.stderr?.at(-1)?.text);
  const title = `${server} ${from} → ${to}`;
  if (outcome && "changes" in outcome) {
    const body = [...changed, ...describeToolChanges(outcome.changes)];
    return <Consent title={title} body={body} no={`Stay at ${from}`} yes={`Save ${to}`} />;
  }
  const status = outcome
    ? [[toned("bad", describeProblem(outcome.problem))]]
    : [[toned("accent", "Starting the new version…")], [toned("dim", said ?? "")]];
  return <PagePanel isFull={false} title={title} body={[...changed, ...status]} />;
}
