// Imports run one way. In each list a part may import those before it, and no others.
const LAYERS = {
  workflows: [
    'protocol',
    'state',
    'scheduling',
    'requests',
    'reports',
    'children',
    'pulls',
    'driver',
    'session',
    'campaign',
    'released',
  ],
  activities: [
    'system',
    'toolchains',
    'model',
    'permissions',
    'workspace',
    'runner',
    'store',
    'session',
    'knowledge',
    'jobs',
    'proof',
    'tools',
    'conversation',
    'campaign',
    'pulls',
  ],
};

const forbid = (name, from, to) => ({ name, severity: 'error', from: { path: from }, to });

const layerRules = Object.entries(LAYERS).flatMap(([top, folders]) => [
  ...folders.map((folder, index) =>
    forbid(`${top}/${folder} imports only the folders before it`, `^${top}/${folder}/`, {
      path: `^${top}/`,
      pathNot: `^${top}/(${folders.slice(0, index + 1).join('|')})/`,
    }),
  ),
  forbid(`each folder of ${top} has a place in the list`, '', {
    path: `^${top}/(?!(${folders.join('|')})/)[^/]+/`,
  }),
]);

export default {
  forbidden: [
    forbid('workflows import no other code', '^workflows/', { path: '^(activities|src)/' }),
    forbid('activities know only the protocol', '^activities/', { path: '^(src|workflows/(?!protocol/))' }),
    ...layerRules,
    forbid('no file imports itself in a circle', '', {
      circular: true,
      viaOnly: { dependencyTypesNot: ['type-only'] },
    }),
  ],
  options: { tsPreCompilationDeps: true, includeOnly: '^(workflows|activities|src)/' },
};
