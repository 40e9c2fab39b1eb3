export type { OnProgress, Progress } from './cli-release.ts';
export type { EngineInfo, EngineStatus } from './control.ts';
export { engineStatus, ensureEngine, launchOnEngine, stopEngine, type EngineOptions } from './engine.ts';
export { showProgress } from './progress.ts';
export { installService, uninstallService, type InstalledService } from './service.ts';
export { configuredCluster, temporalTarget, type TemporalTarget } from './target.ts';
export { findTemporalCli, installedTemporalCli } from './temporal-cli.ts';
