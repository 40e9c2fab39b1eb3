// What Belay and the recorders inside a verify command agree on.

/** Names the folder for reports. A runner takes it from its own environment, so that runners under test write none. */
export const FOLDER_VARIABLE = 'BELAY_RESULTS';

/**
 * Set for `--known-failures`. A runner whose tests fail then exits with 0, so that the rest of the command runs, and
 * its exit status speaks of all that is no test. Belay judges the tests itself.
 */
export const FORGIVE_VARIABLE = 'BELAY_FORGIVE_TESTS';

/** The file by which a recorder says that it has done so. */
export const FORGIVEN = 'forgiven';

/** The extension of a report, which says how it is read. */
export type Format = 'lines' | 'jest' | 'go' | 'cargo' | 'xml';
