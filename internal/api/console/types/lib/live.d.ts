import type { Query } from "./api.js";
import type { Child } from "./dom.js";

export type Live = HTMLElement & { refresh: () => Promise<void> };

export function live<Data>(
  signal: AbortSignal,
  options: { every?: number; steady?: boolean; load: () => Promise<Data>; render: (data: Data) => Child },
): Live;

export interface Pager {
  readonly cursor: string | undefined;
  read<Page>(rows: string, address: string, query?: Query): Promise<Page>;
  buttons(next: string | undefined): Child;
}

export function pager(refresh: () => Promise<void>, labels?: [string, string]): Pager;
