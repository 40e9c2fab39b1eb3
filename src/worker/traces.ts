import { ROOT_CONTEXT, SpanStatusCode, TraceFlags, trace } from '@opentelemetry/api';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { detectResources, envDetector, resourceFromAttributes } from '@opentelemetry/resources';
import { BasicTracerProvider, BatchSpanProcessor } from '@opentelemetry/sdk-trace-base';
import { rootOf } from '../../activities/store/ledger.ts';
import type { Observation } from './observe.ts';

export interface Traces {
  record: (observation: Observation) => void;
  close(): Promise<void>;
}

/**
 * Sends a span for each activity to where OpenTelemetry's own variables say. The trace's id is the root session's
 * uuid, so a family's spans meet in one trace, from any host, with nothing passed through the workflow.
 */
export function startTraces(): Traces {
  const provider = new BasicTracerProvider({
    resource: resourceFromAttributes({ 'service.name': 'belay' }).merge(
      detectResources({ detectors: [envDetector] }),
    ),
    spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter())],
  });
  const tracer = provider.getTracer('belay');
  return {
    record({ activity, attempt, session, step, startedAt, endedAt, failure }) {
      const traceId = rootOf(session).replaceAll('-', '');
      const spanId = session.uuid.replaceAll('-', '').slice(0, 16);
      const parent = trace.setSpanContext(ROOT_CONTEXT, {
        traceId,
        spanId,
        traceFlags: TraceFlags.SAMPLED,
        isRemote: true,
      });
      const attributes = { 'belay.session': session.id, 'belay.step': step, 'belay.attempt': attempt };
      const span = tracer.startSpan(activity, { startTime: startedAt, attributes }, parent);
      if (failure) span.setStatus({ code: SpanStatusCode.ERROR, message: failure });
      span.end(endedAt);
    },
    // A collector that is away is no reason for a worker to fail.
    close: () => provider.shutdown().catch(() => {}),
  };
}
