import type { ReactElement } from "react";
import type { CommandContext } from "../../src/hosts/tui/context.ts";
import type { Picked } from "../../src/hosts/tui/controls.ts";
import {
  decide,
  describeChosen,
  listDecisions,
  listReviewOptions,
  previewItem,
} from "../../src/hosts/tui/review.ts";
import type { ScreenRoute } from "../../src/hosts/tui/store/routes.ts";
import { useServer } from "../context.ts";
import { MenuPanel } from "../parts/MenuPanel.tsx";
import { MissingPanel, PagePanel } from "../parts/PagePanel.tsx";

export function ReviewList({ server: name }: ScreenRoute<"review">): ReactElement {
  const server = useServer(name);
  if (!server) return <MissingPanel name={name} />;

  const title = `Review ${name}`;
  const shown = server.review;
  if (!shown)
    return <PagePanel isFull={false} title={title} body={["Nothing waits for a review."]} />;

  const onPick = ({ open }: CommandContext, { value }: Picked): unknown =>
    open({
      kind: "review-item",
      server: name,
      shown,
      index: value === "all" ? value : Number(value),
    });

  return (
    <MenuPanel
      isFull
      staysOpen
      title={title}
      body={[
        "A server or a project made these changes. They allow nothing new until you accept them.",
      ]}
      options={listReviewOptions(shown)}
      preview={(value) => previewItem(shown[Number(value)])}
      enter="read and decide"
      onPick={onPick}
    />
  );
}

/** It keeps what the user chose to read, so that a newer change can't be accepted unseen. */
export function ReviewDecision(route: ScreenRoute<"review-item">): ReactElement {
  const isThere = useServer(route.server) !== undefined;
  if (!isThere) return <MissingPanel name={route.server} />;

  return (
    <MenuPanel
      isFull
      isConsent
      title={`Review ${route.server}`}
      body={describeChosen(route)}
      options={listDecisions(route)}
      onPick={(context, { value }) => decide(context, route, value)}
    />
  );
}
