/** An empty child is left out. */
export type Child = Node | string | number | false | null | undefined | readonly Child[];

type Value = string | number | boolean | null | undefined;
export type Attributes = Record<string, Value | ((event: Event) => unknown) | Record<string, Value>>;

type Tag<Name extends string> = Name extends `${infer Before}.${string}` ? Before : Name;
type ElementOf<Name extends string> =
  Tag<Name> extends keyof HTMLElementTagNameMap ? HTMLElementTagNameMap[Tag<Name>] : never;

export function h<Name extends string>(name: Name, first?: Attributes | Child, ...children: Child[]): ElementOf<Name>;
export function paint(target: Element, ...children: Child[]): void;
