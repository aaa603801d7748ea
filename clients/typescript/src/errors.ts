import type { BadRule, Problem } from "./schema.js";

/** The codes that this release has. A later server may send others. */
export type ErrorCode = Problem["code"];

/** The server refused a request, or ended a stream for good. */
export class MillraceError extends Error {
  override name = "MillraceError";
  /** Stable, for programs. The message gives the cause and the cure, for people. */
  readonly code: ErrorCode;
  /** The HTTP status. It is 200 for a stream that had begun. */
  readonly status: number;
  /** How many seconds the server asked the client to wait. */
  readonly retryAfter: number | undefined;

  constructor(problem: Pick<Problem, "status" | "code" | "detail">, retryAfter?: number) {
    super(problem.detail);
    this.code = problem.code;
    this.status = problem.status;
    this.retryAfter = retryAfter;
  }
}

/** A change to rules, or a search, was refused for the faults in its rules. */
export class InvalidRulesError extends MillraceError {
  override name = "InvalidRulesError";
  readonly rules: BadRule[];

  constructor(problem: Problem, rules: BadRule[]) {
    super(problem);
    this.rules = rules;
  }
}

/** The server could not be reached, or the connection broke. A write may or may not have happened. */
export class ConnectionError extends Error {
  override name = "ConnectionError";

  constructor(cause: unknown) {
    super("The connection to Millrace failed. Check its URL, and that it is running.", { cause });
  }
}

export async function errorOf(response: Response): Promise<MillraceError> {
  const { status, headers } = response;
  const retryAfter = secondsOf(headers.get("Retry-After"));
  const text = await response.text();
  if (headers.get("Content-Type") !== "application/problem+json") {
    // A proxy's errors have a form of their own, and so have those of the comment relay and of X's API.
    const detail = `HTTP ${status}: ${text.slice(0, 500)}`;
    return new MillraceError({ status, code: "internal", detail }, retryAfter);
  }
  const problem: Problem & { errors?: BadRule[] } = JSON.parse(text);
  if (problem.code === "invalid_rule" && problem.errors) {
    return new InvalidRulesError(problem, problem.errors);
  }
  return new MillraceError(problem, retryAfter);
}

/** Reads a Retry-After header, which a proxy may give as a date. */
function secondsOf(header: string | null): number | undefined {
  if (header === null) {
    return undefined;
  }
  const seconds = /^\d+$/.test(header) ? Number(header) : (Date.parse(header) - Date.now()) / 1000;
  return Number.isNaN(seconds) ? undefined : Math.max(seconds, 0);
}
