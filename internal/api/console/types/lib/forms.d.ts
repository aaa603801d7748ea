import type { Attributes, Child } from "./dom.js";

type Submit = (data: FormData) => Promise<unknown>;

export function field(label: Child, control: Child, hint?: Child): HTMLLabelElement;
export function input(name: string, attributes?: Attributes): HTMLInputElement;
/** Each option is a value and its label. */
export function select(name: string, options: string[][], chosen?: string): HTMLSelectElement;
export function check(name: string, value: string, label: Child, hint?: Child, checked?: boolean): HTMLLabelElement;
export function nameField(): HTMLLabelElement;
export function only(applies: (data: FormData) => boolean, ...fields: Child[]): HTMLFieldSetElement;
export function form(submit: Submit, fields: Child, buttons: Child): HTMLFormElement;
export function open(title: string, content: (close: () => void) => Child): void;
export function ask(options: { title: string; action: string; danger?: boolean; fields: Child; submit: Submit }): void;
export function destroy(action: string, title: string, consequence: Child, submit: Submit): HTMLButtonElement;
export function reveal(title: string, advice: string, secret: string): void;
