import { ConnectionError, MillraceError } from "./errors.js";

const firstDelay = 250;
const longestDelay = 16_000;

/** Reports a failure that may pass, but after which a write may have happened. */
export function isOutage(error: unknown): boolean {
  return error instanceof ConnectionError || (error instanceof MillraceError && [502, 503, 504].includes(error.status));
}

/** Reports a refusal that may pass, and that changed nothing. */
export function isOverload(error: unknown): boolean {
  return error instanceof MillraceError && error.status === 429;
}

/** Returns the milliseconds to wait after so many earlier failures: as long as the server asked, or with backoff. */
export function delayAfter(error: unknown, failures: number): number {
  const asked = error instanceof MillraceError ? (error.retryAfter ?? 0) * 1000 : 0;
  // The jitter keeps clients that were refused together from returning together.
  const backoff = Math.min(firstDelay * 2 ** failures, longestDelay) * (0.5 + Math.random() / 2);
  return Math.max(asked, backoff);
}

export function sleep(milliseconds: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const cancel = () => {
      clearTimeout(timer);
      reject(signal?.reason);
    };
    const timer = setTimeout(() => {
      signal?.removeEventListener("abort", cancel);
      resolve();
    }, milliseconds);
    signal?.addEventListener("abort", cancel, { once: true });
  });
}
