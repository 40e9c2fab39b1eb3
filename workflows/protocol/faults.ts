/** Why a model call gave no reply. The class decides what the session does about it. */
export type ModelFaultClass =
  /** A 429 that passes with time. */
  | 'rate-limit'
  /** A 5xx, an overloaded service, or no connection. */
  | 'outage'
  /** The reply began, then stalled, broke off or made no sense. */
  | 'stream'
  /** No key, a wrong key, or one that may not use this model. */
  | 'credentials'
  /** An empty account or a spent account limit. */
  | 'billing'
  /** The request exceeds the model's window or the API's size limit. */
  | 'overflow'
  /** The API refused a thinking block or an image from earlier in the chain. */
  | 'chain'
  /** Any other refusal of the request, which sending it again will not mend. */
  | 'rejected';

export interface ModelFault {
  class: ModelFaultClass;
  /** What happened and, where a person can mend it, how. Never holds a key. */
  message: string;
  retryAfterMs?: number;
}
