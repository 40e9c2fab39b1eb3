/** Why a model call gave no reply. The class decides what the session does about it. */
export type ModelFaultClass =
  /** A 429 that passes with time. */
  | 'rate-limit'
  /** A 5xx, an overloaded service, or no connection. */
  | 'outage'
  /** The reply began, then stalled, broke off or made no sense. */
  | 'stream'
  /** The engine has restarted, and no command has yet brought the key that the session began with. */
  | 'no-key'
  /** No key, a wrong key, or one that may not use this model. */
  | 'credentials'
  /** An empty account or a spent account limit. */
  | 'billing'
  /** The request exceeds the model's window or the API's size limit. */
  | 'overflow'
  /** The API refused a thinking block or an image from earlier in the chain. */
  | 'chain'
  /** Any other refusal of the request, which sending it again will not fix. */
  | 'rejected';

export interface ModelFault {
  class: ModelFaultClass;
  /** What happened and, where a person can fix it, how. Never holds a key. */
  message: string;
  retryAfterMs?: number;
}

/** What a session's status says that it is doing after a `no-key` fault. */
export const WAITING_FOR_KEY = 'waiting for the API key';

/** The worker's signal that ends such a wait, or one for a forge's token. */
export const KEY_ARRIVED_SIGNAL = 'keyArrived';
