import { Box, Static, Text, useCursor } from 'ink';
import type { ReactNode } from 'react';
import { type Frame, INPUT_INSET } from './frame.ts';

interface Props {
  /** Pieces of the transcript. Each is drawn once, and then belongs to the terminal's own scrollback. */
  printed: string[];
  frame?: Frame;
  colour: boolean;
}

export function View({ printed, frame, colour }: Props): ReactNode {
  const { setCursorPosition } = useCursor();
  setCursorPosition(
    frame && { x: INPUT_INSET.left + frame.input.cursor.x, y: frame.above.length + 1 + frame.input.cursor.y },
  );
  return (
    <>
      <Static items={printed}>{(piece, at) => <Text key={at}>{piece}</Text>}</Static>
      {frame && (
        <Box flexDirection="column">
          <Rows rows={frame.above} />
          <Box
            borderStyle="round"
            borderColor={colour && frame.isAsking ? 'yellow' : undefined}
            borderDimColor={colour && !frame.isAsking}
            paddingX={1}
          >
            <Box flexShrink={0}>
              <Text color={colour ? 'cyan' : undefined}>{'> '}</Text>
            </Box>
            <Rows rows={frame.input.rows} />
          </Box>
          <Rows rows={frame.below} />
        </Box>
      )}
    </>
  );
}

/** The rows fit already. An empty text would take no row at all. */
function Rows({ rows }: { rows: string[] }): ReactNode {
  return <Text>{rows.map((row) => row || ' ').join('\n')}</Text>;
}
