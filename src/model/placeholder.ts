const PLACEHOLDER =
  /<[A-Za-z][\w -]{1,60}>|\$\{input:[^}]{1,80}\}|(?<![\w{$])(?:(?:[a-z]{2,6}[_-]){0,2}(?:YOUR|your)[_-][\w-]{1,60}|(?:INSERT|REPLACE|ENTER)_\w{1,60}|[A-Z_]{1,60}_HERE\b)|\/(?:path\/to|Users\/username)\/[\w./-]{1,80}/g;

/** Text that a README left for its reader to fill in, such as `YOUR_KEY` or `<token>`. */
export function placeholdersIn(text: string): string[] {
  return [...new Set(text.match(PLACEHOLDER))];
}
