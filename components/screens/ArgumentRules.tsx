import type { ReactElement } from "react";
import {
  addTest,
  deleteRule,
  describeTypedRule,
  openRuleForm,
  saveRule,
} from "../../src/hosts/tui/argument-rules.ts";
import { selectRuleFields } from "../../src/hosts/tui/selectors/argument-rule-form.ts";
import {
  selectArgumentRuleOptions,
  selectJudgedCalls,
  selectServerCalls,
} from "../../src/hosts/tui/selectors/argument-rules.ts";
import type { ScreenRoute } from "../../src/hosts/tui/store/routes.ts";
import { useAppEnvironment, useHome, useOpenScreen, useSelector, useServer } from "../context.ts";
import { FormPanel } from "../parts/FormPanel.tsx";
import { MenuPanel } from "../parts/MenuPanel.tsx";
import { MissingPanel } from "../parts/PagePanel.tsx";

/** Lists a server's argument rules, with how they judge this session's calls. Each change is saved at once. */
export function ArgumentRuleList(route: ScreenRoute<"argument-rules">): ReactElement {
  const { server: name } = route;
  const server = useServer(name);
  const calls = useSelector((app) => selectServerCalls(app, name));
  const home = useHome();
  if (!server?.config) return <MissingPanel name={name} />;

  const options = selectArgumentRuleOptions(server, home);
  const hint =
    options.length > 0
      ? "Their order doesn't matter: the strictest rule that applies wins."
      : "No rules yet. Enter adds one, such as: refuse * when path glob **/.env*";

  return (
    <MenuPanel
      title={`Argument rules of ${name}`}
      body={[...selectJudgedCalls(calls, server, server, home), "", hint]}
      options={options}
      enter={options.length > 0 ? "edit" : "add"}
      staysOpen
      onPick={(context, { value }) => openRuleForm(context, route, value || undefined)}
      keys={{
        a: { label: "add", run: (context) => openRuleForm(context, route, undefined) },
        backspace: {
          label: "delete",
          run: (context, { value }) => value && deleteRule(context, name, value),
        },
      }}
    />
  );
}

/** Adds an argument rule, or changes one. */
export function ArgumentRuleForm(route: ScreenRoute<"argument-rule">): ReactElement {
  const { server: name, draft, replaces } = route;
  const { manager } = useAppEnvironment().controller;
  const { typed } = useOpenScreen();
  const server = useServer(name);
  const calls = useSelector((app) => selectServerCalls(app, name));
  if (!server?.config) return <MissingPanel name={name} />;

  return (
    <FormPanel
      title={`${replaces ? "Edit an" : "Add an"} argument rule of ${name}`}
      isFull
      enter="save"
      fields={selectRuleFields(server, draft, typed)}
      keys={{ "ctrl+n": { label: "another test", run: (context) => addTest(context, route) } }}
      preview={(values) => describeTypedRule(manager, route, values, calls)}
      onSubmit={(context, values) => saveRule(context, route, values)}
    />
  );
}
