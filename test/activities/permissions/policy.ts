import { decide } from '../../../activities/permissions/decide.ts';

export const ROOT = '/home/u/.belay/workspaces/one/files';
export const CHECKOUT = '/home/u/repo';

export function policy({ allow = [], ask = [], deny = [], ...rest } = {}) {
  return {
    mode: 'auto',
    rules: { allow, ask, deny },
    remembered: [],
    sandbox: 'on',
    root: ROOT,
    checkout: CHECKOUT,
    userHome: '/home/u',
    belayHome: '/home/u/.belay',
    inPlace: false,
    protect: [],
    allowHosts: [],
    unreadable: ['~/.ssh'],
    readable: [],
    openInHome: [],
    ...rest,
  };
}

const absolute = (path) => (path.startsWith('/') ? path : `${ROOT}/${path}`);

export const read = (path) => ({ kind: 'read', path: absolute(path) });
export const write = (path) => ({ kind: 'write', path: absolute(path) });
export const bash = (command) => ({ kind: 'command', command, unsandboxed: false });
export const unsandboxed = (command) => ({ kind: 'command', command, unsandboxed: true });
export const host = (name) => ({ kind: 'host', host: name });
export const external = (tool) => ({ kind: 'external', tool });

export const decision = (access, options) => decide([access], policy(options));
export const verdict = (access, options) => decision(access, options).verdict;
