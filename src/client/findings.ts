/** What `belay doctor` found at one stage. */
export interface Finding {
  stage: string;
  /** A `warning` does not keep a session from running. */
  result: 'ok' | 'warning' | 'failed';
  detail: string;
  /** How to fix it. */
  mend?: string;
}

export type Verdict = Omit<Finding, 'stage'>;

export const ok = (detail: string): Verdict => ({ result: 'ok', detail });
export const warning = (detail: string, mend?: string): Verdict => ({ result: 'warning', detail, mend });
export const failed = (detail: string, mend?: string): Verdict => ({ result: 'failed', detail, mend });
