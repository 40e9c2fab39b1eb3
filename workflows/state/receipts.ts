import type { Intake } from '../protocol/pulls.ts';
import type { Receipt } from '../protocol/signals.ts';
import { note, type Control, type PendingOrder } from './control.ts';

/** More than can be unread: a sender that finds no receipt sends its signal again. */
const RECEIPTS_KEPT = 600;

export const ACCEPTED: Receipt = { outcome: 'accepted' };

export function refused(reason: string): Receipt {
  return { outcome: 'refused', reason };
}

export function findReceipt(control: Control, nonce: string): Receipt | undefined {
  return control.receipts.find(([key]) => key === nonce)?.[1];
}

/** Records what became of a signal. A refusal is logged too, as a warning if its sender cannot ask. */
export function issueReceipt(
  control: Control,
  signal: string,
  nonce: string | undefined,
  receipt: Receipt,
): void {
  if (receipt.outcome === 'refused') {
    const text = `Ignored ${/^[aeiou]/.test(signal) ? 'an' : 'a'} ${signal} signal: ${receipt.reason}`;
    note(control, text, nonce === undefined ? 'warning' : 'info');
  }
  if (nonce === undefined) return;
  control.receipts = control.receipts.filter(([key]) => key !== nonce).slice(1 - RECEIPTS_KEPT);
  control.receipts.push([nonce, receipt]);
}

/** A sync may have named a ref meanwhile, which is then still to be taken in. */
export function closeIntake({ orders }: Control, done: Intake): void {
  orders.intake = orders.intake === done || !orders.intake ? undefined : { ref: orders.intake.ref };
}

export function closeOrder(control: Control, order: PendingOrder, receipt: Receipt): void {
  const pending = control.orders[order];
  if (pending) issueReceipt(control, order, pending.nonce, receipt);
  delete control.orders[order];
}
