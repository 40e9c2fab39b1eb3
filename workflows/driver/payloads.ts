import { DefaultPayloadConverter, type Payload } from '@temporalio/common';

/** Stands for a payload that is not JSON. */
export class Unreadable {
  readonly unreadable = true;
}

/** The SDK decodes a signal before any handler sees it, and an error there would fail every later workflow task. */
class ForgivingConverter extends DefaultPayloadConverter {
  override fromPayload<T>(payload: Payload): T {
    try {
      const value = super.fromPayload<T>(payload);
      return value instanceof Uint8Array ? (new Unreadable() as T) : value;
    } catch {
      return new Unreadable() as T;
    }
  }
}

/** The build gives this to the workflow bundle. */
export const payloadConverter = new ForgivingConverter();
