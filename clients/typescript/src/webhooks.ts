import { Webhook } from "standardwebhooks";
import type { WebhookBatch } from "./schema.js";

export { WebhookVerificationError } from "standardwebhooks";

/** A request's headers, as fetch or as Node.js gives them. */
export type RequestHeaders = Headers | Record<string, string | string[] | undefined>;

export interface Delivery extends WebhookBatch {
  /** The same in every attempt. Drop a batch whose id you have accepted before. */
  id: string;
}

/**
 * Returns a webhook's events if the request was signed with its secret in the last five minutes, and otherwise throws
 * a `WebhookVerificationError`. The body must be the text that was received, and not JSON that was parsed and written.
 */
export function verifyWebhook(secret: string, body: string, headers: RequestHeaders): Delivery {
  const read = (name: string) => String((headers instanceof Headers ? headers.get(name) : headers[name]) ?? "");
  const signed = {
    "webhook-id": read("webhook-id"),
    "webhook-timestamp": read("webhook-timestamp"),
    "webhook-signature": read("webhook-signature"),
  };
  const batch = new Webhook(secret).verify(body, signed) as WebhookBatch;
  return { id: signed["webhook-id"], events: batch.events };
}
