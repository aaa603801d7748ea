export { Millrace } from "./client.js";
export { ConnectionError, type ErrorCode, InvalidRulesError, MillraceError } from "./errors.js";
export type { EventOf, ItemOf, Options, Reply } from "./routes.js";
export type * from "./schema.js";
export type { Settings as ClientSettings } from "./transport.js";
