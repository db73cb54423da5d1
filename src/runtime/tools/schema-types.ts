// Answers simple questions about a part of a JSON Schema, through its references and alternatives.
import { getValueAtPath } from "../../config/text/document.ts";
import { arrayOr, isObject, type JsonObject, objectOr, stringOr } from "../../shared/json.ts";

const MAX_DEPTH = 8;

/** The schema itself, and each schema that it refers to or offers as an alternative. */
function listBranches(schema: unknown, root: JsonObject, depth: number = 0): JsonObject[] {
  if (!isObject(schema) || depth > MAX_DEPTH) return [];

  const pointer = stringOr(schema.$ref);
  const target = pointer?.startsWith("#") && getValueAtPath(root, pointer.split("/").slice(1));
  const others = [target, ...[schema.anyOf, schema.oneOf, schema.allOf].flatMap(arrayOr)];

  return [schema, ...others.flatMap((other) => listBranches(other, root, depth + 1))];
}

const getJsonType = (value: unknown): string => (value === null ? "null" : typeof value);

/** One value's part of a tool's schema. */
export class ValueSchema {
  readonly #branches: JsonObject[];
  readonly #root: JsonObject;

  constructor(root: JsonObject, schemas: unknown[] = [root]) {
    this.#root = root;
    this.#branches = schemas.flatMap((schema) => listBranches(schema, root));
  }

  #collect(keyword: string): unknown[] {
    return this.#branches.map((branch) => branch[keyword]).filter((value) => value !== undefined);
  }

  get choices(): unknown[] {
    return [...this.#collect("enum").flatMap(arrayOr), ...this.#collect("const")];
  }

  /** Empty when the schema allows anything. */
  get types(): string[] {
    const declared = this.#collect("type").flat().map(String);
    if (declared.length > 0) return [...new Set(declared)];
    if (this.propertyNames.length > 0) return ["object"];

    return [...new Set(this.choices.map(getJsonType))];
  }

  get description(): string | undefined {
    return stringOr(this.#collect("description")[0]);
  }

  get default(): unknown {
    return this.#collect("default")[0];
  }

  get items(): ValueSchema {
    return new ValueSchema(this.#root, this.#collect("items"));
  }

  get propertyNames(): string[] {
    return [...new Set(this.#collect("properties").flatMap((list) => Object.keys(objectOr(list))))];
  }

  get requiredNames(): unknown[] {
    return arrayOr(this.#branches[0]?.required);
  }

  /** Undefined for a name that the schema's list of properties lacks. */
  getProperty(name: string): ValueSchema | undefined {
    const listed = this.#collect("properties").map(objectOr);
    const declared = listed.filter((list) => Object.hasOwn(list, name)).map((list) => list[name]);
    if (declared.length > 0) return new ValueSchema(this.#root, declared);

    // A map, such as one of headers, has a schema for all its values.
    const mapValues = [
      ...this.#collect("additionalProperties").filter(
        (schema) => Object.keys(objectOr(schema)).length > 0,
      ),
      ...this.#collect("patternProperties").flatMap((patterns) =>
        Object.values(objectOr(patterns)),
      ),
    ];
    const isClosed = this.#collect("additionalProperties").includes(false);
    const isOpen = mapValues.length > 0 || (this.propertyNames.length === 0 && !isClosed);

    return isOpen ? new ValueSchema(this.#root, mapValues) : undefined;
  }

  /** Such as `string`, `list of integer` or `"asc" | "desc"`. */
  describeType(depth: number = 0): string {
    const { choices, types } = this;
    if (choices.length > 0) return choices.map((choice) => JSON.stringify(choice)).join(" | ");

    const describe = (type: string): string =>
      type === "array" && depth < 2 ? `list of ${this.items.describeType(depth + 1)}` : type;

    return types.map(describe).join(" | ") || "any";
  }
}
