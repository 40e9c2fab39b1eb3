// Asks the runs of earlier versions to continue under this one. See workflows/released/hand-over.ts for their side.
import { ApplicationFailure } from '@temporalio/activity';
import { WorkflowNotFoundError, type Client } from '@temporalio/client';
import type { ActivityInterceptorsFactory } from '@temporalio/worker';
import type { Host } from '../../activities/store/hosts.ts';
import { getRecord } from '../../activities/store/sessions.ts';
import { ifDamaged, type Store } from '../../activities/store/store.ts';
import { hasCode } from '../../activities/system/errors.ts';
import { HAND_OVER_SIGNAL, VERSION, type HandOver } from '../../workflows/protocol/version.ts';

const GRPC_NOT_FOUND = '5';
const QUICK_ATTEMPTS = 20;

export class HandOvers {
  constructor(
    private readonly client: Client,
    private readonly store: Store,
    private readonly workQueue: string,
    private readonly host?: Host,
  ) {}

  /** An earlier version's activity is never run, so today's need not understand its input. Its run is asked for instead. */
  readonly interceptor: ActivityInterceptorsFactory = ({ info }) => ({
    inbound: {
      execute: async (input, next) => {
        if (info.isLocal || input.args[1] === VERSION || !info.workflowExecution) return next(input);
        await this.ask(info.workflowExecution);
        throw ApplicationFailure.create({
          message: 'This activity is of an earlier version of Belay, whose run is being upgraded.',
          type: 'EarlierVersion',
          category: 'BENIGN',
          // The run may be waiting for its host to restart, and must not use up its hundred attempts meanwhile.
          nextRetryDelay: info.attempt < QUICK_ATTEMPTS ? undefined : '15s',
        });
      },
    },
  });

  async ask(execution: { workflowId: string; runId?: string }): Promise<void> {
    const { workflowId, runId } = execution;
    if (await this.isServedByOlderHost(workflowId)) return;
    const payload: HandOver = { requests: [], handOver: { version: VERSION, taskQueue: this.workQueue } };
    const { namespace } = this.client.options;
    try {
      // Otherwise the signal goes to the worker that has the run in its cache, which may be an old one.
      await this.client.workflowService.resetStickyTaskQueue({ namespace, execution });
      await this.client.workflow.getHandle(workflowId, runId).signal(HAND_OVER_SIGNAL, payload);
    } catch (error) {
      if (!(error instanceof WorkflowNotFoundError) && !hasCode(error, GRPC_NOT_FOUND)) throw error;
    }
  }

  /** Such a run stays as it is until its host is upgraded, since its commands and its ignored files are there. */
  private async isServedByOlderHost(id: string): Promise<boolean> {
    if (!this.host) return false;
    const ref = (await getRecord(this.store, id).catch(ifDamaged))?.ref;
    if (!ref?.spec) return false;
    const { isOnOlderHost } = await import('../../activities/jobs/hosts/place.ts');
    return isOnOlderHost(this.store, this.host, ref);
  }
}
