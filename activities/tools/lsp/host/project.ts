import { basename } from 'node:path';
import { DidChangeWatchedFilesNotification } from 'vscode-languageserver-protocol/node';
import type { Server } from '../protocol.ts';
import { Connection } from './connection.ts';
import { Documents } from './documents.ts';
import { uriOf } from './paths.ts';
import { compareScans, isProjectFile, scanFiles, type Scan } from './scan.ts';

/** A server, and what it has been told of the workspace. */
export interface Project {
  connection: Connection;
  documents: Documents;
  scan: Scan;
}

/** What a question is answered with. `signal` aborts when its time is up. */
export type Context = Pick<Project, 'connection' | 'documents'> & { signal: AbortSignal };

/** The project as the files are now: `earlier`, told of what has changed, or a new one. */
export function catchUp(server: Server, earlier: Project | undefined): Project {
  const scan = scanFiles(server);
  const changes = earlier ? compareScans(earlier.scan, scan) : [];
  if (
    !earlier ||
    earlier.connection.gone.aborted ||
    changes.some(({ path }) => isProjectFile(server, basename(path)))
  ) {
    earlier?.connection.end();
    const connection = new Connection(server);
    return { connection, documents: new Documents(connection), scan };
  }
  if (changes.length > 0) {
    earlier.connection.notify(DidChangeWatchedFilesNotification.type, {
      changes: changes.map(({ path, type }) => ({ uri: uriOf(path), type })),
    });
  }
  earlier.documents.refresh();
  return { ...earlier, scan };
}
