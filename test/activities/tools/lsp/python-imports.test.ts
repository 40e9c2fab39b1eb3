import { toChanges } from '../../../../activities/tools/lsp/changes.ts';
import { planPythonMove } from '../../../../activities/tools/lsp/move-planners.ts';
import { workspace } from '../files/workspace.ts';

const PACKAGES = {
  'src/app/__init__.py': '',
  'src/app/core/__init__.py': 'from .run import run',
  'src/app/core/run.py': '',
  'other/app/__init__.py': '',
  'src/app/old.py': '',
  'tools/json.py': '',
};
const DOWN = ['src/app/old.py', 'src/app/core/new.py'];
const BESIDE = ['src/app/old.py', 'src/app/new.py'];
const FOLDER = ['src/app/core', 'src/app/base'];

test.each([
  [DOWN, 'main.py', 'from app.old import a', 'from app.core.new import a'],
  [DOWN, 'main.py', 'from src.app.old import *', 'from src.app.core.new import *'],
  [DOWN, 'main.py', 'import os, app.old as o', 'import os, app.core.new as o'],
  [DOWN, 'main.py', 'import app.old\napp.old.f(x.app.old)', 'import app.core.new\napp.core.new.f(x.app.old)'],
  [DOWN, 'main.py', 'import app\napp.old.f(app.older)', 'import app\napp.core.new.f(app.older)'],
  [DOWN, 'main.py', 'from app import old', 'from app.core import new as old'],
  [
    DOWN,
    'main.py',
    'if a:\r\n  from app import (b, old as o)\r\n',
    'if a:\r\n  from app import b\r\n  from app.core import new as o\r\n',
  ],
  [DOWN, 'main.py', 'from app.older import old\nimport old', 'from app.older import old\nimport old'],
  [DOWN, 'src/app/a.py', 'from .old import a\nfrom . import b', 'from .core.new import a\nfrom . import b'],
  [DOWN, 'src/app/core/a.py', 'from .. import old', 'from . import new as old'],
  [DOWN, 'src/app/old.py', 'from . import a\nfrom .core.b import c', 'from .. import a\nfrom .b import c'],
  [BESIDE, 'src/app/a.py', '"😀"; from . import a, old', '"😀"; from . import a, new as old'],
  [DOWN, 'main.py', 'import app as a\na.old.f()', 'import app as a\na.core.new.f()'],
  [DOWN, 'other/main.py', 'from app.old import a', 'from app.old import a'],
  [
    ['src/app/old.py', 'src/lib/new.py'],
    'main.py',
    'import app.old\napp.old.f(app.V)',
    'import app, lib.new\nlib.new.f(app.V)',
  ],
  [
    ['src/app/core/run.py', 'src/app/core/go.py'],
    'main.py',
    'from app.core import run',
    'from app.core import run',
  ],
  [BESIDE, 'main.py', 'from app import old as new', 'from app import new'],
  [['src/app/old.py', 'src/top.py'], 'src/app/a.py', 'from . import old', 'import top as old'],
  [['src/app/old.py', 'src/top.py'], 'src/app/old.py', 'from .a import b', 'from app.a import b'],
  [
    FOLDER,
    'main.py',
    'from app.core.a import b\nfrom app import core',
    'from app.base.a import b\nfrom app import base as core',
  ],
  [
    FOLDER,
    'src/app/core/a.py',
    'from . import b\nfrom ..old import c',
    'from . import b\nfrom ..old import c',
  ],
  [['tools/json.py', 'tools/data.py'], 'main.py', 'import json', 'import json'],
  [['tools/json.py', 'tools/data.py'], 'tools/a.py', 'import json', 'import data as json'],
])('moving %j keeps the imports of %s right: %j', async ([from, to], path, before, after) => {
  const { root, context } = workspace({ ...PACKAGES, [path]: before });
  const changes = await toChanges(await planPythonMove({ from, to, related: [path] }, context), context);
  expect(String(changes.find((change) => change.path === `${root}/${path}`)?.after ?? before)).toBe(after);
});
