/** Unsaved texts to read instead of the files, to see what a change would do. */
export interface Drafts {
  /** The keys are real paths. */
  texts: ReadonlyMap<string, string>;
  /**
   * Set when the user edits the project's files through us, which needs no review.
   * Then only these servers wait, as they did before the edit.
   */
  stillWaiting?: ReadonlySet<string> | undefined;
}
