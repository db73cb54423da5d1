// A server's argument rules, and what they would make of this session's calls.
import { describeRule } from "../../../config/describe-rules.ts";
import type { Server } from "../../../config/server.ts";
import { listArgumentLayers } from "../../../policy/arguments/layers.ts";
import type { Access, ArgumentLayer } from "../../../policy/types.ts";
import type { CallRow } from "../../../runtime/usage/tallies.ts";
import type { Option } from "../../../shared/dialog.ts";
import { fingerprint } from "../../../shared/json.ts";
import { abbreviateHome, type Line, plural, type Tone, withTone } from "../../../shared/text.ts";
import type { AppState } from "../context.ts";
import { drawTellingArgument } from "./calls.ts";
import { selectCallDecision } from "./try.ts";

const MAX_CALLS_SHOWN = 5;
const ARGUMENT_WIDTH = 36;

const ACCESS_TONES: Record<Access, Tone> = { allow: "good", ask: "warn", refuse: "bad" };

/** Each rule by its id, which changes whenever the rule does. So an edit never lands on a rule that the user hasn't seen. */
export function selectArgumentRules({ config }: Server): Map<string, ArgumentLayer> {
  const layers = config ? listArgumentLayers(config.policy) : [];

  return new Map(layers.map((layer) => [fingerprint([layer.file, layer.rule]), layer]));
}

export const selectArgumentRuleOptions = (server: Server, home: string): Option[] =>
  [...selectArgumentRules(server)].map(([value, { rule, file }]) => ({
    value,
    label: abbreviateHome(describeRule(rule), home),
    detail: abbreviateHome(file, home),
  }));

export const selectServerCalls = ({ state }: AppState, name: string): CallRow[] =>
  state.calls.filter(({ server, args }) => server === name && args).toReversed();

interface JudgedRow {
  call: CallRow;
  now: Access;
  next: Access;
}

function drawJudgedRow({ call, now, next }: JudgedRow, home: string): Line {
  return [
    withTone(ACCESS_TONES[next], next.padEnd("refuse ".length)),
    `${call.tool} `,
    ...drawTellingArgument(call, home, ARGUMENT_WIDTH),
    withTone("dim", next === now ? "" : `  (now: ${now})`),
  ];
}

/** `edited` is the server with a rule that isn't saved yet. The calls that it changes come first, and then the newest. */
export function selectJudgedCalls(
  calls: CallRow[],
  server: Server,
  edited: Server,
  home: string,
): Line[] {
  const judged = calls.flatMap((call): JudgedRow[] => {
    const [now, next] = [server, edited].map(
      (each) => selectCallDecision(each, call.tool, call.args ?? {})?.access,
    );

    return now && next ? [{ call, now, next }] : [];
  });
  if (judged.length === 0)
    return [[withTone("dim", "Once its tools are called, this shows how each call is judged.")]];

  const { changed = [], same = [] } = Object.groupBy(judged, ({ now, next }) =>
    now === next ? "same" : "changed",
  );
  const heading =
    server === edited
      ? "This session's latest calls, by these rules:"
      : `It would change ${changed.length} of this session's ${plural(judged.length, "call")}:`;
  const shown = [...changed, ...same].slice(0, MAX_CALLS_SHOWN);

  return [[withTone("bold", heading)], ...shown.map((row) => drawJudgedRow(row, home))];
}
