interface Lookup<Key, Value> {
  has(key: Key): boolean;
  get(key: Key): Value | undefined;
  set(key: Key, value: Value): unknown;
}

/** The value that a map has for the key. If it has none, `create` makes one, and the map keeps it. */
export function getOrCreate<Key, Value>(
  map: Lookup<Key, Value>,
  key: Key,
  create: () => Value,
): Value {
  if (!map.has(key)) map.set(key, create());

  return map.get(key) as Value;
}
