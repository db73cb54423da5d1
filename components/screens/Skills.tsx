import type { ReactElement } from "react";
import {
  actOnSkill,
  describeSkill,
  listSkillActions,
  listSkillOptions,
  openSkill,
  previewSkill,
} from "../../src/hosts/tui/skills.ts";
import type { ScreenRoute } from "../../src/hosts/tui/store/routes.ts";
import { useServer } from "../context.ts";
import { MenuPanel } from "../parts/MenuPanel.tsx";
import { MissingPanel } from "../parts/PagePanel.tsx";

export function SkillList({ server: name }: ScreenRoute<"skills">): ReactElement {
  const server = useServer(name);
  if (!server) return <MissingPanel name={name} />;

  return (
    <MenuPanel
      isFull
      searchable
      staysOpen
      title={`Skills of ${name}`}
      options={listSkillOptions(server)}
      preview={(uri) => previewSkill(server, uri)}
      enter="read, allow or hide"
      onPick={(context, { value }) => openSkill(context, name, value)}
    />
  );
}

/** It keeps the entry that the user opened, so that a newer one can't be allowed unseen. */
export function SkillActions(route: ScreenRoute<"skill">): ReactElement {
  const server = useServer(route.server);
  if (!server) return <MissingPanel name={route.server} />;

  return (
    <MenuPanel
      isFull
      staysOpen
      title={`${route.server}/${route.skill.name}`}
      body={describeSkill(server, route)}
      options={listSkillActions(server, route)}
      onPick={(context, { value }) => actOnSkill(context, route, value)}
    />
  );
}
