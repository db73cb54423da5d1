import { type ReactElement, useMemo } from "react";
import type { CommandContext } from "../../src/hosts/tui/context.ts";
import type { Picked } from "../../src/hosts/tui/controls.ts";
import { showPrompt } from "../../src/hosts/tui/resources.ts";
import type { ScreenRoute } from "../../src/hosts/tui/store/routes.ts";
import { listPromptFields } from "../../src/shared/prompt-form.ts";
import { firstLine } from "../../src/shared/text.ts";
import { useServer } from "../context.ts";
import { FormPanel } from "../parts/FormPanel.tsx";
import { MenuPanel } from "../parts/MenuPanel.tsx";
import { MissingPanel } from "../parts/PagePanel.tsx";

export function PromptChooser({ server }: ScreenRoute<"prompts">): ReactElement {
  const prompts = useServer(server)?.catalog?.prompts;
  if (!prompts) return <MissingPanel name={server} />;

  const onPick = (context: CommandContext, { value }: Picked): unknown => {
    const prompt = prompts.find(({ name }) => name === value);
    if (!prompt) return undefined;

    return prompt.arguments.length > 0
      ? context.open({ kind: "prompt", server, prompt })
      : showPrompt(context, server, prompt, {});
  };

  return (
    <MenuPanel
      isFull
      searchable
      staysOpen
      title={`Prompts of ${server}`}
      options={prompts.map(({ name, description }) => ({
        value: name,
        label: name,
        detail: firstLine(description),
      }))}
      enter="run"
      onPick={onPick}
    />
  );
}

/** It stays behind the result, so that the user can try other values. */
export function PromptForm({ server, prompt }: ScreenRoute<"prompt">): ReactElement {
  const fields = useMemo(() => listPromptFields(prompt), [prompt]);
  const isThere = useServer(server) !== undefined;
  if (!isThere) return <MissingPanel name={server} />;

  return (
    <FormPanel
      title={`${server}/${prompt.name}`}
      body={[prompt.description ?? ""]}
      fields={fields}
      enter="run"
      onSubmit={(context, values) => showPrompt(context, server, prompt, values)}
    />
  );
}
