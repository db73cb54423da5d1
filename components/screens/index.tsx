import type { ReactElement } from "react";
import type { Route, ScreenRoute } from "../../src/hosts/tui/store/routes.ts";
import { AddForm, ReplaceConsent, SecretConsent } from "./AddForm.tsx";
import { AlternativePicker } from "./AlternativePicker.tsx";
import { ArgumentRuleForm, ArgumentRuleList } from "./ArgumentRules.tsx";
import { CallDetails } from "./Call.tsx";
import { Actions, KeySearch } from "./CommandMenus.tsx";
import { ClientPicker, ConnectStep } from "./Connect.tsx";
import { ChangeDetails, LogLineDetails, ServerDetails, ToolDetails } from "./Details.tsx";
import { EditForm } from "./EditForm.tsx";
import { BuiltInConsent, ImportPicker } from "./Import.tsx";
import { MoveServer } from "./Move.tsx";
import { ProfileChooser, ProfileForm, ProfileRemover } from "./Profiles.tsx";
import { PromptChooser, PromptForm } from "./Prompts.tsx";
import { Question } from "./Question.tsx";
import { OpenAll, ReadOnlyGuess } from "./ReadOnly.tsx";
import { ResourceBrowser, ResourceReader, TemplateForm } from "./Resources.tsx";
import { ReviewDecision, ReviewList } from "./Review.tsx";
import { RuleEditor, RuleForm } from "./RuleEditor.tsx";
import { RegistrySearch } from "./Search.tsx";
import {
  AskingChooser,
  ExposureChooser,
  LifecycleChooser,
  RemoveServer,
} from "./ServerChoosers.tsx";
import { Account, SignIn } from "./SignIn.tsx";
import { SkillActions, SkillList } from "./Skills.tsx";
import { SnippetForm } from "./SnippetForm.tsx";
import { DeleteKey, InputsForm, KeyForm, StoredKeys } from "./StoredKeys.tsx";
import { TrustReview } from "./Trust.tsx";
import { CallConsent, TryForm, TryResult } from "./Try.tsx";
import { Trial, UpdateAnswers, UpdateConsent, Versions } from "./Versions.tsx";

/** To add a screen, add its route to `Route`, and its component here. */
export const SCREENS: { [Kind in Route["kind"]]: (route: ScreenRoute<Kind>) => ReactElement } = {
  actions: Actions,
  keys: KeySearch,
  details: ServerDetails,
  exposure: ExposureChooser,
  asking: AskingChooser,
  lifecycle: LifecycleChooser,
  remove: RemoveServer,
  edit: EditForm,
  move: MoveServer,
  "stored-keys": StoredKeys,
  key: KeyForm,
  "delete-key": DeleteKey,
  add: AddForm,
  search: RegistrySearch,
  versions: Versions,
  "update-answers": UpdateAnswers,
  update: UpdateConsent,
  trial: Trial,
  alternatives: AlternativePicker,
  snippet: SnippetForm,
  secret: SecretConsent,
  replace: ReplaceConsent,
  import: ImportPicker,
  connect: ClientPicker,
  "connect-step": ConnectStep,
  "built-in": BuiltInConsent,
  trust: TrustReview,
  account: Account,
  "sign-in": SignIn,
  tool: ToolDetails,
  rules: RuleEditor,
  rule: RuleForm,
  "argument-rules": ArgumentRuleList,
  "argument-rule": ArgumentRuleForm,
  guess: ReadOnlyGuess,
  "open-all": OpenAll,
  try: TryForm,
  "confirm-call": CallConsent,
  result: TryResult,
  resources: ResourceBrowser,
  template: TemplateForm,
  resource: ResourceReader,
  "log-line": LogLineDetails,
  change: ChangeDetails,
  call: CallDetails,
  profiles: ProfileChooser,
  "save-profile": ProfileForm,
  "remove-profile": ProfileRemover,
  prompts: PromptChooser,
  prompt: PromptForm,
  skills: SkillList,
  skill: SkillActions,
  review: ReviewList,
  "review-item": ReviewDecision,
  inputs: InputsForm,
  question: Question,
};

export function Screen({ route }: { route: Route }): ReactElement {
  const Component = SCREENS[route.kind] as (route: Route) => ReactElement;

  return <Component {...route} />;
}
