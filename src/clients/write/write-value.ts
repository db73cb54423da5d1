// Rewrites the variables in one of our values, such as `${TOKEN}`, in another client's spelling.
import { getOwn } from "../../shared/json.ts";
import { hasReference, type Syntax } from "../read/convert-value.ts";

const BRACED_VARIABLE = String.raw`\$\{(?:env:)?([A-Za-z_]\w*)(:-[^}]*)?\}`;
const BARE_VARIABLE_OR_ESCAPE = String.raw`\$(?:env:)?([A-Za-z_]\w*)|\$([$!])`;

export interface ValueWriting {
  syntax: Syntax;
  /** These variables are replaced by their values. */
  values: Record<string, string>;
  /** Collects what won't work in the client. */
  problems: Set<string>;
  /** Collects the variables that are written. */
  usedVariables: Set<string>;
}

function formatVariable(name: string, fallback: string, writing: ValueWriting): string {
  const { syntax, problems, usedVariables } = writing;

  if (name === "workspaceFolder") {
    if (syntax !== "editor") problems.add("it has no ${workspaceFolder}, so put a folder there");

    return "${workspaceFolder}";
  }

  usedVariables.add(name);

  if (syntax !== "editor" && syntax !== "opencode") return `\${${name}${fallback}}`;
  if (fallback.length > ":-".length)
    problems.add(`it has no default for a variable, so set ${name}`);

  return syntax === "editor" ? `\${env:${name}}` : `{env:${name}}`;
}

/** With `bare`, `$NAME` is a variable too, and `$$` is an escape. Only the variables that `isExpanded` chooses count. */
export function writeValue(
  text: string,
  writing: ValueWriting,
  {
    bare = false,
    isExpanded = () => true,
  }: { bare?: boolean; isExpanded?(name: string): boolean } = {},
): string {
  const pattern = new RegExp(
    bare ? `${BRACED_VARIABLE}|${BARE_VARIABLE_OR_ESCAPE}` : BRACED_VARIABLE,
    "g",
  );

  const rewrite = (format: (name: string, fallback: string) => string): string =>
    text.replace(pattern, (written, braced, fallback = "", ...others) => {
      const [bareName, escaped] = bare ? others : [];
      const name = braced ?? bareName;
      if (!name) return escaped;

      return isExpanded(name) ? (getOwn(writing.values, name) ?? format(name, fallback)) : written;
    });

  if (
    hasReference(
      rewrite(() => ""),
      writing.syntax,
    )
  )
    writing.problems.add("it would read part of a value as a variable");

  return rewrite((name, fallback) => formatVariable(name, fallback, writing));
}
