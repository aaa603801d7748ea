import type { Child } from "./dom.js";

type Column<Row> = [label: string, cell: (row: Row) => Child, kind?: "lead" | "wide" | "number" | "tools"];

export function heading(title: Child, about: Child, ...actions: Child[]): HTMLElement;
export function card(
  head: { title: Child; about?: Child; actions?: Child; id?: string },
  ...body: Child[]
): HTMLElement;
export function empty(title: string, ...help: Child[]): HTMLElement;
export function command(text: string): HTMLElement;
export function badge(state: string, text?: string): HTMLElement;
export function chip(text: string): HTMLElement;
export function table<Row>(rows: Row[], key: (row: Row) => string, columns: Column<Row>[]): HTMLTableElement;
export function toast(text: string, tone?: "bad", action?: Child): void;
export function copy(text: string): Promise<void>;
export function attempt(control: Element, work: () => unknown): Promise<void>;
export function button(label: string, work: () => unknown, kind?: string): HTMLButtonElement;
export function photo(url: string, alt: string, fallback: Child): HTMLElement;
