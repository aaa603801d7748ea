export function whole(n: number): string;
export function percent(share: number): string;
export function count(n: number, one: string, many?: string): string;
export function duration(seconds: number): string;
export function when(time: string): HTMLTimeElement;
export function sentence(text: string): string;
export function words(text: string): string[];
