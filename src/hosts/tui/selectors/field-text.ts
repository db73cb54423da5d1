import { hideTypedSecrets } from "../../../secrets/typed-secrets.ts";
import type { Field } from "../../../shared/form.ts";

/** What a text field shows, with bullets in place of secrets. */
export const selectFieldText = (field: Field, value: string): string =>
  hideTypedSecrets(field, value);
