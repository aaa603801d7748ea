import type { BadRule } from "../replies.js";

type Value = string | number | boolean | null | undefined;
export type Query = Record<string, Value | Value[]>;

export class Problem extends Error {
  constructor(problem: { status?: number; code?: string; detail: string });
  status: number;
  code?: string;
  errors?: BadRule[];
}

export const base: string;
export function call<Reply>(method: string, path: string, body?: object, signal?: AbortSignal): Promise<Reply>;
export function get<Reply>(path: string, query?: Query, signal?: AbortSignal): Promise<Reply>;
export function create<Reply>(path: string, settings: object): Promise<Reply>;
export function reread<Thing extends { name?: string; created_at?: string }>(path: string, seen: Thing): Promise<Thing>;
export function search(query: Query): string;
export function path(parts: TemplateStringsArray, ...values: string[]): string;
