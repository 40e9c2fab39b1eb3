import type { Forges } from '../../session/settings/forges.ts';
import type { ForgeKind } from './forge.ts';
import { gitea } from './gitea/index.ts';
import { github } from './github/index.ts';

export const FORGE_KINDS: Record<Forges[string]['kind'], ForgeKind> = { github, gitea };
