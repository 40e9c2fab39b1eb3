// The recorders that are not JavaScript.

import { shellQuote } from '../../system/shell-quote.ts';
import { FOLDER_VARIABLE, FORGIVE_VARIABLE, FORGIVEN } from './protocol.ts';

/** Pytest's report, if the plugin below is not loaded. */
export const PYTEST_REPORT = 'pytest.xml';

/** Keeps the report of each run of pytest, wherever it goes. It is found as an installed package would be. */
export const PYTEST_PLUGIN = {
  'belay_results-1.dist-info/METADATA': 'Metadata-Version: 2.1\nName: belay-results\nVersion: 1\n',
  'belay_results-1.dist-info/entry_points.txt': '[pytest11]\nbelay_results = belay_results\n',
  'belay_results.py': `import os, shutil, time

folder = os.environ.pop("${FOLDER_VARIABLE}", None)
forgives = folder and os.environ.get("${FORGIVE_VARIABLE}")


def pytest_configure(config):
    if forgives:
        config.option.maxfail = 0


def pytest_sessionfinish(session, exitstatus):
    if forgives and exitstatus == 1 and session.testsfailed:
        open(os.path.join(folder, "${FORGIVEN}"), "w").close()
        session.exitstatus = 0


def pytest_unconfigure(config):
    report = getattr(config.option, "xmlpath", None)
    if folder and report and os.path.exists(report):
        shutil.copy(report, os.path.join(folder, "%d-%d.xml" % (time.time() * 1000, os.getpid())))
`,
};

/** A script that comes first on the PATH. `body` may use `$real`, the program that it stands in front of. */
function standIn(folder: string, name: string, body: string): string {
  return `#!/bin/sh
rest=:$PATH:
while case $rest in *:${shellQuote(folder)}:*) ;; *) false ;; esac; do
  rest=\${rest#*:${shellQuote(folder)}}
done
rest=\${rest#:}
real=$(PATH=\${rest%:} command -v ${name}) || { echo "${name}: command not found" >&2; exit 127; }
${body}
exec "$real" "$@"
`;
}

/** Test scripts often set NODE_OPTIONS, and would so drop the recorder. */
export function nodeStandIn(folder: string, option: string): string {
  const quoted = shellQuote(option);
  return standIn(
    folder,
    'node',
    `case $NODE_OPTIONS in *${quoted}*) ;; *) export NODE_OPTIONS="$NODE_OPTIONS "${quoted} ;; esac`,
  );
}

export function nativeStandIn(folder: string, name: 'go' | 'cargo', recorder: string): string {
  const record = `exec ${shellQuote(process.execPath)} ${shellQuote(recorder)} "$real" "$@"`;
  return standIn(
    folder,
    name,
    `[ -z "$${FOLDER_VARIABLE}" ] || case "$1 $2 $3 " in "test "* | [+-]*" test "*) ${record} ;; esac`,
  );
}
